"""What the sandbox says about a fitted model. Team code could have written it, so it is checked."""

import math
from dataclasses import dataclass
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BaseModel, Field, ValidationError, model_validator

from harness.analysis.explanation import Dropped, Step
from harness.models.summary import Summary, summarise

MOST_TERMS = 20_000

_Text = Annotated[str, AfterValidator(lambda text: text[:1000].encode(errors="replace").decode())]
_Number = Annotated[float, Field(ge=-1e100, le=1e100)]
_Positive = Annotated[float, Field(ge=1e-100, allow_inf_nan=False)]


class _Logistic(BaseModel):
    names: list[_Text] = Field(min_length=1, max_length=MOST_TERMS)
    estimates: list[_Number]
    standard_errors: list[_Positive | None] | None
    rows: int = Field(gt=0, lt=2**63)
    log_likelihood: float = Field(ge=-1e100, le=0)
    null_log_likelihood: float = Field(ge=-1e100, le=-1)
    notes: list[_Text] = Field(max_length=50)
    standardised: dict[_Text, tuple[_Number, _Positive]] = Field({}, max_length=MOST_TERMS)

    @model_validator(mode="after")
    def _one_value_per_name(self) -> Self:
        errors = self.names if self.standard_errors is None else self.standard_errors
        if not len(self.names) == len(self.estimates) == len(errors):
            raise ValueError("the lists differ in length")
        return self


class _Reply(BaseModel):
    fault: _Text = ""
    dropped: list[tuple[_Text, float]] = Field([], max_length=MOST_TERMS)
    path: list[tuple[_Text, _Number]] = Field([], max_length=MOST_TERMS)
    logistic: _Logistic | None = None


@dataclass(frozen=True)
class ModelReading:
    note: str = ""
    logistic: Summary | None = None
    dropped: tuple[Dropped, ...] = ()
    path: tuple[Step, ...] = ()


def read_model(reported: Any) -> ModelReading:
    try:
        reply = _Reply.model_validate(reported)
    except ValidationError:
        return ModelReading(
            "The model's coefficients are left out: they are malformed, not finite, or more than "
            f"{MOST_TERMS:,}."
        )
    if reply.fault:
        return ModelReading(f"The model's coefficients could not be read. {reply.fault}")
    dropped = tuple(_dropped(column, vif) for column, vif in reply.dropped)
    path = tuple(
        Step(column, aic, reply.path[at - 1][1] - aic if at else None)
        for at, (column, aic) in enumerate(reply.path)
    )
    if reply.logistic is None:
        note = (
            "There are no coefficients or odds ratios, since the model does not end in Logit or "
            "LogisticRegression."
        )
        return ModelReading(note, None, dropped, path)
    return ModelReading("", summarise(**reply.logistic.model_dump()), dropped, path)


def _dropped(column: str, vif: float) -> Dropped:
    if math.isfinite(vif):
        return Dropped(column, vif, "high VIF")
    return Dropped(column, None, "constant" if math.isnan(vif) else "exactly collinear")
