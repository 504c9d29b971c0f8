"""The default reconstructor."""

from thermafield.field.kriging import Kriging


class Auto(Kriging):
    name = "auto"

    def __init__(self) -> None:
        super().__init__("exponential", anisotropic=True)
