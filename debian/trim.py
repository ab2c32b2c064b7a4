"""Takes out of the package's environment what spamd never loads, and compiles what it does load.

Run by that environment's Python, with the folder that becomes / on the target.
"""

import ast
import contextlib
import importlib
import py_compile
import shutil
import sys
import sysconfig
from collections.abc import Iterator
from pathlib import Path

LIBRARIES = Path(sysconfig.get_path("purelib"))
USED_IN_PART = ("river", "scipy")  # numpy loads its parts on first use, so it stays whole
FOR_DEVELOPERS = ("tests", "*.pyi", "*.pyx", "*.pxd", "*.c", "*.cpp", "*.h", "*.a")


def imported_names() -> Iterator[str]:
    """Of every import statement in spamd, also those inside functions."""
    for file in (LIBRARIES / "spamd").rglob("*.py"):
        if "migrations" not in file.parts and file.stem not in ("__init__", "__main__"):
            yield ".".join(file.relative_to(LIBRARIES).with_suffix("").parts)
        for node in ast.walk(ast.parse(file.read_bytes())):
            if isinstance(node, ast.Import):
                yield from (x.name for x in node.names)
            elif isinstance(node, ast.ImportFrom):
                yield from (f"{node.module}.{x.name}" for x in node.names)


def loaded_files() -> set[Path]:
    drivers = ("psycopg", "sqlalchemy.dialects.postgresql", "sqlalchemy.dialects.sqlite")
    for name in sorted({*imported_names(), *drivers}):
        with contextlib.suppress(ModuleNotFoundError):  # a name within a module, or an extra
            importlib.import_module(name)
    files = (vars(module).get("__file__") for module in list(sys.modules.values()))
    return {Path(file) for file in files if file and Path(file).is_relative_to(LIBRARIES)}


def main(root: Path) -> None:
    loaded = loaded_files()
    needed = loaded | {folder for file in loaded for folder in file.parents}
    spare = [x.parent for name in USED_IN_PART for x in (LIBRARIES / name).rglob("__init__.py")]
    spare += [x for pattern in FOR_DEVELOPERS for x in LIBRARIES.rglob(pattern)]
    for path in set(spare) - needed:
        if path.is_dir():
            shutil.rmtree(path)
        else:
            path.unlink(missing_ok=True)
    # The daemon cannot write these itself, and dpkg does not keep the times that they would be checked by.
    unchecked = py_compile.PycInvalidationMode.UNCHECKED_HASH
    for file in (x for x in loaded if x.suffix == ".py"):
        installed = f"/{file.relative_to(root)}"
        py_compile.compile(str(file), dfile=installed, doraise=True, invalidation_mode=unchecked)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
