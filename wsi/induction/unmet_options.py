"""What users must hear when a word's senses are not as their options asked."""

from wsi.corpus.notices import Notice
from wsi.induction.baselines import OneCluster
from wsi.induction.clusterers import OwnClusterer
from wsi.induction.contexts import ContextMethod
from wsi.induction.contract import Method, Task
from wsi.induction.neural import ModelMethod
from wsi.text import counted


def unmet_options(method: Method, task: Task, word: str, usages: int, senses: int) -> list[Notice]:
    """The notices for a word that got `senses` from so many `usages`, repeats aside."""
    notices = []
    if task.senses and senses != task.senses:
        action = f"Could not find {counted(task.senses, 'sense')} for"
        cause = _why_another_number(method, task.senses, usages)
        notices.append(Notice(action, "word", f"{word} (found {senses:,})", remedy=cause))
    if task.granularity != "medium" and (reason := _why_no_granularity(method, task)):
        action = f"The granularity '{task.granularity}' did not set the number of senses of"
        notices.append(Notice(action, "word", word, remedy=reason))
    return notices


def _why_another_number(method: Method, asked: int, usages: int) -> str:
    if isinstance(method, OneCluster):
        return "The method one-cluster always gives one."
    read = method.model_usages if isinstance(method, ModelMethod) and not method.every_usage else 0
    if 0 < read < min(asked, usages):
        return f"The model reads only {read:,} usages: raise the setting model_usages."
    if usages < asked:
        return "Each sense needs a usage of the sample that is no repeat. Ask for fewer."
    if _has_own_clusterer(method):
        return "Your clusterer gave that number."
    if isinstance(method, ContextMethod | ModelMethod):
        return "Too few of the contexts differ. Ask for fewer."
    return "This method cannot divide the clusters that it finds; the default method can."


def _why_no_granularity(method: Method, task: Task) -> str | None:
    if task.senses:
        return "The number that was asked for comes first."
    if isinstance(method, OneCluster):
        return "The method one-cluster always gives one."
    if _has_own_clusterer(method):
        return "Your clusterer decides that: change its own parameters."
    if not getattr(method, "merge", True):
        return "It acts on the merging of clusters, which is off: set merge=true."
    return None


def _has_own_clusterer(method: Method) -> bool:
    """A `ModelMethod` holds a user's clusterer as it was given."""
    if not isinstance(method, ContextMethod | ModelMethod):
        return False
    return isinstance(method.clusterer, OwnClusterer) or not hasattr(method.clusterer, "cluster")
