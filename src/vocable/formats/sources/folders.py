"""Which files of a folder count, on disk and on the Hub."""

import os
import posixpath
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from fnmatch import fnmatchcase
from functools import partial

from vocable import limits
from vocable._io.files import make_file_error
from vocable._util.options import option
from vocable.errors import FormatError, MissingFileError
from vocable.formats import hub
from vocable.formats.format_entry import Format, LoadOptions, Match
from vocable.formats.source_file import File
from vocable.formats.sources import folder_checks, recognition, registry
from vocable.spec import Spec

# SpeechBrain gives its tokenizer's files the suffix of a checkpoint.
_WEIGHTS = r"(?!tokenizer|label_enc).*\.(bin|ckpt|gguf(\.xz)?|h5|mdl|msgpack|nemo|np[yz]|onnx|ot|pb|pth?|safetensors)"
_WEIGHTS_BYTES = 64 << 20  # a larger file is taken for weights under any name


def read(folder: str, options: LoadOptions, *, where: str) -> Spec:
    """Return the Spec of the first format in the table that has a file in `folder`.

    Raises MissingFileError if no format has a file, FormatError if there are two tokenizers and nothing says which is
    meant, and whatever the reader raises.
    """
    try:
        listed = sorted(name for name in os.listdir(folder) if not name.startswith("."))
    except OSError as error:
        raise make_file_error(error, folder, action="list") from None
    names = [name for name in listed if not os.path.isdir(os.path.join(folder, name))]

    def file_of(name: str) -> File:
        return File(os.path.join(folder, name), siblings=listed)

    def is_certain(entry: Format, name: str) -> bool:
        # A pipe or a broken link is passed over, unless it has the very name that the format uses.
        is_file = os.path.isfile(os.path.join(folder, name)) or name in entry.maybe_files
        return is_file and entry.recognise(file_of(name)) == Match.CERTAIN

    if (chosen := _choose(names, options.format, is_certain)) is None:
        raise _make_missing_error(where, options.format, _list_names_below(folder))
    entry, found = chosen
    # A name among `files` says that it is the tokenizer, and the content says of which format.
    read_one = recognition.read if _select(found, entry.files) else partial(recognition.read_as, entry)
    spec = read_one(file_of(found[0]), options)
    if any(replace(read_one(file_of(name), options), family=spec.family) != spec for name in found[1:]):
        raise _make_ambiguity_error(where, found, "Name the file to load.")
    if options.table is not None:
        return spec
    others = [name for name in names if name not in found and not _is_weights(name, _measure_size(folder, name))]
    spec, used = folder_checks.pair_with_table(spec, entry, file_of(found[0]), others)
    if options.format is None:
        unused = [name for name in others if name not in used and _choose([name], None, is_certain)]
        folder_checks.check_unused(spec, entry, folder, [found[0], *used], unused, where=where)
    return spec


def _choose(
    names: Sequence[str], format: str | None, is_certain: Callable[[Format, str], bool]
) -> tuple[Format, list[str]] | None:
    """Return the first entry of the table that has files among `names`, and those files."""
    for entry in (entry for entry in registry.TABLE if entry.answers_to(format)):
        found = _select(names, entry.files)
        if found := found or [name for name in _select(names, entry.maybe_files) if is_certain(entry, name)]:
            return entry, found
    return None


def _select(names: Iterable[str], patterns: Sequence[str]) -> list[str]:
    return [name for name in names if any(fnmatchcase(name, pattern) for pattern in patterns)]


def _measure_size(folder: str, name: str) -> int:
    return os.path.getsize(path) if os.path.isfile(path := os.path.join(folder, name)) else 0


def _is_weights(name: str, size: int) -> bool:
    return size > _WEIGHTS_BYTES or bool(re.fullmatch(_WEIGHTS, posixpath.basename(name)))


def _list_names_below(folder: str) -> list[str]:
    """Return some of the paths under `folder`, for a hint: it may be the top of a whole disk."""
    walked = zip(range(200), os.walk(folder), strict=False)
    return [os.path.relpath(os.path.join(at, name), folder) for _, (at, _, names) in walked for name in names[:200]]


def _make_missing_error(where: str, format: str | None, below: Iterable[str]) -> MissingFileError:
    entries = [entry for entry in registry.TABLE if entry.answers_to(format)]
    sought = list(dict.fromkeys(name for entry in entries for name in (*entry.files, *entry.maybe_files)))
    telling = [pattern for pattern in sought if pattern not in ("*.json", "*.bin", "*.txt")]
    places = sorted({os.path.dirname(path) for path in below if _select([os.path.basename(path)], telling)} - {""})
    hint = f" It may be in one of these, for {option('subfolder')}: {', '.join(places[:5])}" if places else ""
    kind = f"{format} " if format else ""
    return MissingFileError(f"{where}: there is no {kind}tokenizer here. Looked at {', '.join(sought)}.{hint}")


def _make_ambiguity_error(where: str, names: Sequence[str], advice: str) -> FormatError:
    return FormatError(f"{where}: there are several tokenizers here: {', '.join(names[:5])}. {advice}")


def download(
    repo: str,
    *,
    format: str | None = None,
    revision: str | None = None,
    token: str | bool | None = None,
    subfolder: str = "",
) -> str:
    """Return the path of `subfolder` of `repo` in the cache, with all the files that `read` would look at.

    Raises MissingFileError if there is no tokenizer there, and as `hub.fetch` does.
    """
    entries = registry.TABLE
    patterns = [name for each in entries for name in (*each.files, *each.maybe_files, *each.needs, *each.id_tables)]
    patterns = list(dict.fromkeys([*patterns, *folder_checks.FILES]))
    gather = partial(_gather, subfolder=subfolder, patterns=patterns, format=format)
    usual = [name for name in patterns if "*" not in name]
    top = hub.fetch(repo, gather, revision=revision, token=token, subfolder=subfolder, usual=usual)
    return os.path.join(top, subfolder) if subfolder else top


def _gather(snapshot: hub.Snapshot, *, subfolder: str, patterns: Sequence[str], format: str | None) -> None:
    """Get every small file that `read` may open, and weights only if they are what it would choose."""
    where, files = posixpath.join(snapshot.repo, subfolder).rstrip("/"), snapshot.files
    folder, named = posixpath.split(subfolder) if subfolder in files else (subfolder, "")
    paths = {posixpath.basename(path): path for path in sorted(files) if posixpath.dirname(path) == folder}
    names = [name for name in paths if not name.startswith(".")]
    weights = {name for name in names if _is_weights(name, files[paths[name]])}
    snapshot.get(paths[name] for name in _select(names, patterns) if name not in weights)

    def file_of(name: str) -> File:
        head = snapshot.head(paths[name]) if name in weights else None
        return File(os.path.join(snapshot.folder, paths[name]), head, siblings=names)

    if named:
        found = [named]
    elif chosen := _choose(names, format, lambda entry, name: entry.recognise(file_of(name)) == Match.CERTAIN):
        found = chosen[1]
    else:
        raise _make_missing_error(where, format, files)
    if len(weights.intersection(found)) > 1:
        raise _make_ambiguity_error(
            where, found, f"Each holds weights too, so name the one to fetch with {option('subfolder')}."
        )
    snapshot.get(paths[name] for name in found)
    configs = [paths[name] for name in _select(names, ("*.yaml", "*.yml", "configuration.json"))]
    # ESPnet's meta.yaml names the config that names the model.
    _get_named(snapshot, _select(_get_named(snapshot, configs), ("*.yaml",)))


def _get_named(snapshot: hub.Snapshot, configs: Iterable[str]) -> list[str]:
    """Get and return the files that `configs` name, by paths that may be those of the machine that trained a model."""
    texts = (File(os.path.join(snapshot.folder, path)).start_of_text(limits.YAML_BYTES) for path in configs)
    words = set(re.split(r"""[\s"',:/\[\]{}]+""", b" ".join(texts).decode(errors="replace")))
    files = snapshot.files
    snapshot.get(named := [p for p in files if posixpath.basename(p) in words and not _is_weights(p, files[p])])
    return named
