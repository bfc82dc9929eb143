"""Where a network runs, and in which number format."""

import torch


def device() -> str:
    return "cuda" if torch.cuda.is_available() else "cpu"


def best_precision() -> str:
    """bf16 where the hardware has instructions for it. int8 costs quality, so is never chosen."""
    if device() == "cuda":
        has_bf16 = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        has_bf16 = bool(torch.cpu.get_capabilities().get("avx512_bf16"))
    return "bf16" if has_bf16 else "fp32"


def convert(model: torch.nn.Module, body: torch.nn.Module, precision: str) -> None:
    """Move a model to its device and format. In int8, only its `body` is quantised."""
    if precision == "int8":
        for parent in list(body.modules()):
            for name, child in parent.named_children():
                if isinstance(child, torch.nn.Linear):
                    setattr(parent, name, Int8Linear(child))
    else:
        model.to(device(), torch.bfloat16 if precision == "bf16" else torch.float32)


class Int8Linear(torch.nn.Module):
    """A linear layer in 8 bits. Each token has its own scale, so its batch cannot affect it."""

    def __init__(self, layer: torch.nn.Linear) -> None:
        super().__init__()
        weight, scales = _quantised(layer.weight.detach())
        self.integers, self.scales = weight.T.contiguous(), scales.T
        self.bias = torch.zeros(len(weight)) if layer.bias is None else layer.bias.detach()

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        rows, scales = _quantised(inputs.flatten(0, -2))
        products = torch._int_mm(rows, self.integers).float().mul_(scales)
        torch.addcmul(self.bias, products, self.scales, out=products)
        return products.unflatten(0, inputs.shape[:-1])


def _quantised(rows: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
    scales = rows.abs().amax(dim=1, keepdim=True).clamp_(min=1e-12) / 127
    return (rows / scales).round_().to(torch.int8), scales
