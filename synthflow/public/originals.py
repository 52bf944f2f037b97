"""The original tools that a study can run as baselines: licences, packages and settings."""

from dataclasses import dataclass

from pydantic import Field

from synthflow.errors import InputError
from synthflow.public.spec import Spec
from synthflow.public.studies.runs import Privacy
from synthflow.public.text import suggest

_TORCH = ("torch==2.13.0",)


@dataclass(frozen=True)
class Tool:
    name: str
    package: str
    licence: str
    terms: str
    installs: tuple[tuple[str, ...], ...]
    """The arguments of each `pip install`, in order."""
    pythons: str


SMARTNOISE = Tool(
    "smartnoise",
    "smartnoise-synth 1.0.8",
    "MIT",
    "Open source. The text: https://github.com/opendp/smartnoise-sdk/blob/main/LICENSE",
    (_TORCH, ("smartnoise-synth==1.0.8", "mbi==1.1.0", "packaging")),
    "3.10 to 3.14",
)
SDV = Tool(
    "sdv",
    "sdv 2.0.0",
    "Business Source License 1.1",
    "Not open source: it may not be used to offer others a commercial synthetic data service. "
    "The text: https://github.com/sdv-dev/SDV/blob/main/LICENSE",
    (_TORCH, ("sdv==2.0.0",)),
    "3.10 to 3.14",
)
GRETEL = Tool(
    "gretel",
    "gretel-synthetics 0.22.17",
    "Gretel.ai Source Available License 1.0",
    "Not open source: for internal business or non-commercial use only, on equipment that you "
    "control, and installing it accepts the agreement. "
    "The text: https://gretel.ai/license/source-available-license",
    (
        (
            *("tensorflow==2.12.1", "tensorflow-probability==0.19.0", "protobuf>=4,<=4.24.0"),
            *("numpy<1.24", "pandas<2", "scipy<1.11", "sentencepiece==0.2.0", "smart-open<8"),
            *("joblib==1.4.2", "packaging<22", "attrs", "dm-tree", "mpmath", "tqdm"),
        ),
        # Gretel also asks for sdv 0.17, which Python 3.11 cannot install and the LSTM never uses.
        ("--no-deps", "gretel-synthetics==0.22.17", "tensorflow-privacy==0.7.3"),
    ),
    "3.9 to 3.11",
)
TOOLS = {tool.name: tool for tool in (SMARTNOISE, SDV, GRETEL)}


class ToolSettings(Spec):
    """A setting that is None keeps the tool's own default."""

    time_limit: float = Field(3600, gt=0, le=10**6)
    """Seconds after which the run is stopped, and counts as failed."""


class _BinnedSettings(ToolSettings):
    bins: int = Field(32, ge=2, le=1000)
    """Into how many equal ranges a numeric column is cut."""


class _MwemSettings(_BinnedSettings):
    q_count: int | None = Field(None, ge=1)
    iterations: int | None = Field(None, ge=1)
    split_factor: int = Field(3, ge=1)
    """How many columns share a histogram. Left to itself, MWEM makes one of them all."""


class _AimSettings(_BinnedSettings):
    rounds: int | None = Field(None, ge=1)


class _NetworkSettings(ToolSettings):
    epochs: int | None = Field(None, ge=1)
    batch_size: int | None = Field(None, ge=2, multiple_of=2)


class _GanSettings(_BinnedSettings, _NetworkSettings):
    pass


class _LstmSettings(_NetworkSettings):
    rnn_units: int | None = Field(None, ge=1)
    learning_rate: float | None = Field(None, gt=0)
    dp_noise_multiplier: float | None = Field(None, gt=0)
    dp_l2_norm_clip: float | None = Field(None, gt=0)


@dataclass(frozen=True)
class Original:
    tool: Tool
    settings: type[ToolSettings]
    privacy: Privacy = "claimed"
    aims_at_epsilon: bool = True


ORIGINALS = {
    "smartnoise-mwem": Original(SMARTNOISE, _MwemSettings),
    "smartnoise-dpctgan": Original(SMARTNOISE, _GanSettings),
    "smartnoise-patectgan": Original(SMARTNOISE, _GanSettings),
    "smartnoise-aim": Original(SMARTNOISE, _AimSettings),
    "sdv-ctgan": Original(SDV, _NetworkSettings, "absent", aims_at_epsilon=False),
    "gretel-lstm": Original(GRETEL, _LstmSettings, aims_at_epsilon=False),
}


def find_tool(name: str) -> Tool:
    if name not in TOOLS:
        raise InputError(f"There is no tool '{name}'. {suggest(name, TOOLS)}")
    return TOOLS[name]
