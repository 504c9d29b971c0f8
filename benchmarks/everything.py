"""Every feature through every interface, beside its peer, on simulated sites from tiny to huge, with peak memory.

It prints the table of docs/benchmarks.md, which says what the sites and the budgets are. Each measurement has a process
of its own. A child's peak memory starts at its parent's, so this script imports nothing large.
"""

import argparse
import compileall
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from everything_features import ALL_SITES, EVERYDAY, FEATURES, PAPERS, SIZES, Feature

import thermafield

INTERFACES = ("python", "command", "http", "peer")
HEADINGS = {
    "small": "Small",
    "usual": "Usual",
    "ten-times": "× 10",
    "one-hour": "1 hour",
    "three-years": "3 years",
    "1000-sensors": "1,000",
    "half-missing": "Gaps",
    "uneven-clocks": "Clocks",
}
LABELS = {"python": "Python", "command": "Command", "http": "HTTP"}
JOB = Path(__file__).resolve().with_name("everything_job.py")

Result = dict[str, Any]
"""`seconds` and `MB`; or else why there are none: `refused`, `absent` or `failed`."""


class Runner:
    """Measures in a scratch folder, where each site is written once."""

    def __init__(self, scratch: Path, peer_python: str | None) -> None:
        self._scratch, self._peer_python = scratch, peer_python
        self._served: dict[str, Result] = {}

    def measure(self, name: str, interface: str, site: str) -> Result:
        feature = FEATURES[name]
        folder = self._input(feature.layout, site)
        if interface == "command":
            folders = sorted(folder.iterdir()) if feature.layout == "fleet" else [folder]
            return self._run([sys.executable, "-m", "thermafield", *feature.command.split(), *folders])[0]
        if interface == "http":
            if site not in self._served:
                self._served[site] = self._job("http", folder)
            return self._served[site].get(name, self._served[site])
        if interface == "peer" and self._peer_python:
            # It borrows thermafield and its libraries from this environment.
            return self._job("peer", name, folder, python=self._peer_python, PYTHONPATH=os.pathsep.join(sys.path))
        return self._job(interface, name, folder)

    def _input(self, layout: str, site: str) -> Path:
        folder = self._scratch / f"{layout}-{site}"
        if not folder.exists():
            subprocess.run([sys.executable, JOB, "write", layout, site, folder], check=True, stdout=subprocess.DEVNULL)
        return folder

    def _job(self, *arguments: object, python: str = sys.executable, **environment: str) -> Result:
        whole, said = self._run([python, JOB, *arguments], **environment)
        return whole if "failed" in whole else {"MB": whole["MB"]} | json.loads(said.splitlines()[-1])

    def _run(self, command: list[Any], **environment: str) -> tuple[Result, str]:
        """The seconds and peak memory of a whole process, and its standard output."""
        with (
            tempfile.TemporaryDirectory(dir=self._scratch) as folder,
            tempfile.TemporaryFile("w+", encoding="utf-8") as output,
            tempfile.TemporaryFile("w+", encoding="utf-8") as errors,
        ):
            start = time.perf_counter()
            process = subprocess.Popen(command, cwd=folder, stdout=output, stderr=errors, env=os.environ | environment)
            _, status, usage = os.wait4(process.pid, 0)
            seconds, process.returncode = time.perf_counter() - start, os.waitstatus_to_exitcode(status)
            output.seek(0)
            errors.seek(0)
            if process.returncode:
                return {"failed": errors.read()[-500:]}, ""
            peak_bytes = usage.ru_maxrss if sys.platform == "darwin" else usage.ru_maxrss * 1024
            return {"seconds": seconds, "MB": round(peak_bytes / 1e6)}, output.read()


def interfaces_of(feature: Feature) -> list[str]:
    offered = {"python": feature.call, "peer": feature.peer, "command": feature.command or None, "http": feature.route}
    return [interface for interface in INTERFACES if offered[interface] is not None]


def sites_of(feature: Feature, interface: str) -> list[str]:
    """A command adds the same to Python's time on every site, so the odd ones are not run twice."""
    allowed = {"command": SIZES, "peer": feature.peer and feature.peer.sites}.get(interface, ALL_SITES)
    return [site for site in feature.sites if site in allowed]


def chosen(asked: argparse.Namespace) -> Iterator[tuple[str, str, str]]:
    """Feature, interface and site. A peer runs straight after what it stands beside."""
    for name in asked.feature or FEATURES:
        for site in asked.site or ALL_SITES:
            for interface in interfaces_of(FEATURES[name]):
                if site in sites_of(FEATURES[name], interface) and interface in (asked.interface or INTERFACES):
                    yield name, interface, site


def is_wrong(result: Result, site: str) -> bool:
    """Only an hour of readings is too little for some features."""
    return "failed" in result or ("refused" in result and site != "one-hour")


def cell(result: Result | None) -> str:
    if result is None or "absent" in result:
        return ""
    if "seconds" not in result:
        return "failed" if "failed" in result else "–"
    seconds = result["seconds"]
    if seconds < 0.001:
        return "< 0.001"
    return f"{seconds:,.0f}" if round(seconds, 1) >= 10 else f"{seconds:#.2g}"


def table(results: dict[str, Result], names: list[str]) -> list[str]:
    """Markdown, with a row for each feature and interface, and only the sites that were measured."""
    rows = {
        (name, interface): {site: results.get(f"{name} {interface} {site}") for site in HEADINGS}
        for name in names
        for interface in interfaces_of(FEATURES[name])
    }
    rows = {key: by_site for key, by_site in rows.items() if any(map(cell, by_site.values()))}
    sites = [site for site in HEADINGS if any(by_site[site] for by_site in rows.values())]
    lines = [["Feature", "Through", *(HEADINGS[site] for site in sites), "Usual MB", "Most MB"]]
    lines.append(["---", "---", *["--:"] * (len(sites) + 2)])
    named = set()
    for (name, interface), by_site in rows.items():
        memory = {site: result["MB"] for site, result in by_site.items() if result and "seconds" in result}
        megabytes = [f"{size:,}" if size else "" for size in (memory.get("usual"), max(memory.values(), default=0))]
        label = f"*{FEATURES[name].peer.name}*" if interface == "peer" else LABELS[interface]
        lines.append(["" if name in named else name, label, *(cell(by_site[site]) for site in sites), *megabytes])
        named.add(name)
    return [f"| {' | '.join(line)} |" for line in lines] if rows else []


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--feature", nargs="+", choices=FEATURES, metavar="NAME", help=", ".join(FEATURES))
    parser.add_argument("--site", nargs="+", choices=HEADINGS, metavar="NAME", help=", ".join(HEADINGS))
    parser.add_argument("--interface", nargs="+", choices=INTERFACES, metavar="NAME", help=", ".join(INTERFACES))
    parser.add_argument("--keep", type=Path, metavar="FILE", help="Keep the results here, and skip those that it has.")
    parser.add_argument(
        "--peers", metavar="PYTHON", help="The same Python version, with torch and chronos-forecasting."
    )
    asked = parser.parse_args()
    # pip does this on installing, but not for a checkout.
    compileall.compile_dir(Path(thermafield.__file__).parent, quiet=1)
    results = json.loads(asked.keep.read_text(encoding="utf-8")) if asked.keep and asked.keep.exists() else {}
    wrong = []
    with tempfile.TemporaryDirectory() as scratch:
        runner = Runner(Path(scratch), asked.peers and str(Path(asked.peers).absolute()))
        for name, interface, site in chosen(asked):
            key = f"{name} {interface} {site}"
            if "seconds" not in results.get(key, {}):
                results[key] = runner.measure(name, interface, site)
                print(key, results[key], file=sys.stderr)
                if asked.keep:
                    asked.keep.write_text(json.dumps(results, indent=1), encoding="utf-8")
            if is_wrong(results[key], site):
                wrong.append(key)
    for group in (EVERYDAY, PAPERS):
        print(*table(results, list(group)), "", sep="\n")
    if wrong:
        sys.exit(f"These did not run: {', '.join(wrong)}.")


if __name__ == "__main__":
    main()
