"""Word lists for English, where those of the libraries fall short."""

# The common English lists hold words such as "interest", "computer" and "fire".
FUNCTION_WORDS = """
a aboard about above according across actually after afterwards again against ago albeit all almost
along alongside already also although always am amid among amongst an and another any anybody anyone
anything anyway anywhere are around as at away be became because become been before behind being
below beneath beside besides between beyond both but by can cannot could despite did do does doing
done down during each eight either else elsewhere enough especially etc even ever every everybody
everyone everything everywhere except few five for former four from further furthermore had has have
having he hence her here hers herself him himself his how however i if in indeed inside instead into
is it its itself just latter least less let like ll many may maybe me meanwhile might more moreover
most mostly much must my myself namely near nearly neither never nevertheless nine no nobody none
nonetheless nor not nothing now nowhere of off often on once one only onto or other others otherwise
ought our ours ourselves out outside over own per perhaps quite rather re really same seven several
shall she should since six so some somebody somehow someone something sometimes somewhat somewhere
still such ten than that the thee their theirs them themselves then there thereafter thereby
therefore these they this those thou though three through throughout thus thy till to together too
toward towards two under unless unlike until unto up upon us usually various ve versus very via was
we were what whatever when whenever where whereas whereby wherein wherever whether which whichever
while whilst who whoever whom whose why will with within without would yes yet you your yours
yourself yourselves
"""

# simplemma takes "playing" to "playe" and "weed" to "wee". These are its frequent slips.
_A_LETTER_TOO_LONG = """
assaile cancell crafte deposite develope dispell fixe growe guarde interne labell lense mimick mixe
outputt panick playe preferr prefixe proclaime recoupe signall smoothe springe sweare thanke thinke
traffick travell unfolde winge
"""
MENDED_LEMMAS = {lemma: lemma[:-1] for lemma in _A_LETTER_TOO_LONG.split()}
MENDED_LEMMAS |= {"determin": "determine", "exemplifie": "exemplify", "loave": "loaf"}
LEMMAS_OF_FORMS = {
    **{form: form for form in ("greed", "reed", "weed")},
    **{"singing": "sing", "swinging": "swing", "gone": "go", "worse": "bad"},
    **{"calves": "calf", "shelves": "shelf", "thieves": "thief", "wives": "wife"},
}
