"""The statistical settings of `auto`. None has the unit of the variable that is mapped."""

from dataclasses import dataclass


@dataclass(frozen=True)
class AutoSettings:
    """`benchmarks/field_settings.py` derives them on real records, and shows what each layer earns.

    Three are set on simulated houses instead: `disturbance_threshold`, `offset_doubt` and `hour_power`.
    docs/auto.md has the equations that they belong to.
    """

    # The medians of the spatial covariance's prior. Sills are shares of the main term's, and ranges of the layout.
    layer_sill: float = 12.0
    pole_sill: float = 0.95
    nugget: float = 0.26
    main_range: float = 1.6
    layer_range: float = 6.1
    pole_range: float = 0.39
    cross_validation_weight: float = 6.2
    """Frames repeat one pattern far more than they differ, so even thousands count as only so many."""
    optimism: float = 2.0
    """The covariance flatters the n sensors that it was fitted to, so the map's spread grows by this over n."""

    # The studentised residual beyond which a reading begins to count as a local disturbance.
    disturbance_threshold: float = 5.0

    offset_doubt: float = 0.02
    """A place seen in this share of the frames is given half of the offset that it showed."""
    hourly_prior: float = 1.1
    """A sensor's usual offset at some hour is drawn towards that of the whole day, as by this many frames."""

    # A place's response to the conditions. Variances are in units of that of what is left.
    response_frames: int = 1200
    likeness_sill: float = 2.9
    hour_sill: float = 1.3
    hour_decay: float = 0.96
    """Responses half a day apart have a correlation of e to minus this."""
    history_weight: float = 3.5
    """Of the sensors' own covariance, against that by distance, in the kriging that the response corrects."""
    reliable_slope: float = 0.88
    """Of held-back readings on their estimates. From here on, what was learnt is used in full."""
    season_days: float = 56.0
    lasting_share: float = 0.28
    """Of a response, which holds in any season."""

    # How much each group of conditions counts: for a slope, and for the likeness of two frames.
    change_slope: float = 0.31
    rise_slope: float = 1.0
    disturbance_slope: float = 0.67
    change_likeness: float = 0.39
    state_likeness: float = 1.3
    pattern_likeness: float = 2.1

    # The spread of an estimate at a sensor's place.
    gap_power: float = 1.0
    """In a short gap, it grows as this power of the frame's unevenness."""
    rise_power: float = 0.7
    hour_power: float = 2.0
    """In a response, as these powers of the day's rise and of the usual departure at that hour."""
    ageing: float = 0.086
    """It grows as this power of the time since the place was seen, since crops grow and screens move."""
    hour_doubt: float = 1.0
    """The share of a place's whole departure that is in doubt where no hour of the day was seen."""

    # Switches, for the ablation.
    borrowing: bool = True
    """Whether a place's response has a spatial prior."""
    bridging: bool = True
    """Whether a gap is tied to the readings at its ends."""


DEFAULTS = AutoSettings()
