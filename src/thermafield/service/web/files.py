"""Routes that hand out a file or take one in. The heavy part runs in a process of its own, one file at a time."""

import re
import shutil
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Depends, HTTPException, Query, Request
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import FileResponse
from starlette.background import BackgroundTask

from thermafield.io import database
from thermafield.io.sqlite import back_up
from thermafield.service.analysis.worker import Worker
from thermafield.service.house import House
from thermafield.service.inputs.readings import Receipt
from thermafield.service.web.guard import needs
from thermafield.service.web.shared import TheHouse, TheService, problems

_STORED_AT_A_TIME = 5000
_WAIT_FOR_TURN = 10.0
_BYTES = {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}}

router = APIRouter(prefix="/api/sites/{site}", tags=["Files"], responses=problems(404, 409))
_turn = threading.Lock()


@dataclass(frozen=True)
class Imported:
    stored: int
    repeated: int
    refused: int
    reasons: list[str]
    sensors: list[str]
    left_out: list[str]
    """Variables in the file that the service does not keep."""


def run_apart(job: str, *arguments: object) -> Any:
    if not _turn.acquire(timeout=_WAIT_FOR_TURN):
        raise HTTPException(429, "Another file is being worked on. Try again in a minute.")
    worker = Worker(niceness=10, timeout=600)
    try:
        return worker.run(job, *arguments)
    finally:
        worker.end()
        _turn.release()


@router.get(
    "/downloads/{name}",
    dependencies=[Depends(needs("view"))],
    response_class=FileResponse,
    responses={200: {"content": _BYTES}},
)
def download(
    service: TheService,
    house: TheHouse,
    name: Literal["report.html", "readings.csv", "field.nc"],
    days: Annotated[int, Query(ge=1, le=366)] = 7,
) -> FileResponse:
    """The report, every stored reading, or the field as NetCDF, for the last `days`."""
    with _to_hand_out(f"{house.name}-{name}") as (path, response):
        since = house.clock() - days * 86_400
        run_apart("files:write_download", house.folder, path, since, house.setup.site, service.display)
    return response


@router.get(
    "/backup", dependencies=[Depends(needs("admin"))], response_class=FileResponse, responses={200: {"content": _BYTES}}
)
def backup(house: TheHouse) -> FileResponse:
    """The site's database as it is at this moment."""
    with _to_hand_out(database.DATABASE_NAME) as (path, response):
        back_up(house.folder / database.DATABASE_NAME, database.MIGRATIONS, path)
    return response


@router.post(
    "/imports",
    dependencies=[Depends(needs("send"))],
    responses=problems(413, 507),
    openapi_extra={"requestBody": {"required": True, "content": _BYTES}},
)
async def import_export(
    request: Request, house: TheHouse, name: Annotated[str, Query(min_length=1, max_length=200, examples=["S1.csv"])]
) -> Imported:
    """A logger's export, as the body. Its temperature and humidity are stored, and raise no alert."""
    return await run_in_threadpool(_import, house, name, await request.body())


def _import(house: House, name: str, content: bytes) -> Imported:
    with tempfile.TemporaryDirectory(prefix="thermafield-") as folder:
        path = Path(folder) / _safe_name(name)
        path.write_bytes(content)
        table, left_out = run_apart("files:read_upload", path, house.folder, house.setup.site, house.setup.sensors)
    receipt = Receipt()
    for start in range(0, len(table), _STORED_AT_A_TIME):
        rows = table[["sensor", "variable", "time", "value"]].iloc[start : start + _STORED_AT_A_TIME].to_numpy(object)
        readings = ({"sensor": sensor, "time": time, variable: value} for sensor, variable, time, value in rows)
        receipt.include(house.take(enumerate(readings), live=False))
    reasons = list({refusal.reason: None for refusal in receipt.refused})
    return Imported(
        receipt.stored, receipt.repeated, len(receipt.refused), reasons, sorted(set(table["sensor"])), left_out
    )


@contextmanager
def _to_hand_out(name: str) -> Iterator[tuple[Path, FileResponse]]:
    """A place to write a file, and the response that sends it and then deletes it."""
    folder = Path(tempfile.mkdtemp(prefix="thermafield-"))
    tidy = BackgroundTask(shutil.rmtree, folder, ignore_errors=True)
    try:
        # Never as a page: a report has scripts of its own, which must not run with the dashboard's rights.
        yield folder / name, FileResponse(folder / name, filename=name, media_type=next(iter(_BYTES)), background=tidy)
    except BaseException:
        shutil.rmtree(folder, ignore_errors=True)
        raise


def _safe_name(name: str) -> str:
    """A file's name can name its sensor, so as much of it is kept as is safe in a path."""
    plain = re.sub(r"[^\w .,()+-]", "_", PureWindowsPath(name).name)
    return plain.encode()[-200:].decode(errors="ignore").strip(". ") or "export"
