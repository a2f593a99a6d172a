"""What the person says in a prompt, apart from code, quotes, paths and injected blocks.

Every pattern here starts from a literal and never gives characters back, so time is linear for any text.
"""

import re
from collections.abc import Iterable, Iterator
from itertools import groupby, product

_TAGS = (
    "system[-_]reminder|system[-_]instructions?|system[-_]message|ide_opened_file|ide_selection|ide_diagnostics"
    "|environment_context|environment_details|user_instructions|INSTRUCTIONS|skill|file|turn_aborted"
    "|subagent_notification|user_shell_command|task-notification|command-name|command-message|local-command-stdout"
    "|local-command-stderr|local-command-caveat|bash-input|bash-stdout|bash-stderr|user-prompt-submit-hook"
    "|session-start-hook|additional_data|attached_files"
)
INJECTED = re.compile(rf"<({_TAGS})(?:\s[^<>]*+)?>(?:[^<]++|<(?!/?\1[\s>]))*+</\1>")
# Agents keep inventing such blocks. Theirs open a line and have a name of several words, unlike HTML or a typed <task>.
_OTHER_TAG = re.compile(r"<(/?)([a-z][a-z0-9]*+(?:[-_][a-z0-9]++)++)(?:\s[^<>]*+)?>")
_WRAPS_THE_PROMPT = re.compile("query|request|question|prompt|input")
_QUOTED = re.compile(
    r"`(``++)(?:[^`]++|(?!`\1)`++)*+`*+"  # a fence; an unclosed one runs to the end
    r"|~(?<![^\n]~)~~++(?:[^~]++|~(?!~~))*+~*+"
    r"|``(?:[^`\n]++|`(?!`))*+``"
    r"|`[^`\n]++`"
    r'|"(?<![A-Za-z0-9]")[^"]*+"(?![A-Za-z0-9])'  # not an inch mark, and not the opening of the next quote
    r"|“[^“”]*+”"
)
_HIDDEN = "\0"

_LATIN = r"A-Za-z0-9_À-ÖØ-öø-ɏ"
_TOKEN = rf"[{_LATIN}./\\@~:#$%=?&+-]"
_TOKEN_RUN = re.compile(rf"{_TOKEN}*+")
_REACH = 200  # how far from a word its token is followed
_FOLDERS = (
    "src|lib|libs|app|apps|docs?|tests?|spec|pkg|cmd|internal|packages|scripts|bin|config|components|services|modules"
    "|server|api|utils|public|assets|examples|tools|db|core|origin"
)
# Words joined by dashes, slashes, an ellipsis or closing punctuation: "clean-up", "read/write", "hmm...fix it?"
_PROSE = re.compile(
    rf"(?!(?:{_FOLDERS})/)(?:-(?!-)|\.\.+|[#~+])?(?:[^\W_]++(?:/(?=\w)|-++|\.\.++|[:?&+](?=\w))?)++[.:?-]*"
)
_EXTENSIONS = (
    "py|pyi|ipynb|js|jsx|mjs|cjs|ts|tsx|vue|svelte|go|rs|java|kt|kts|scala|swift|c|h|cc|cpp|hpp|cs|rb|php|lua|dart|ex"
    "|exs|hs|zig|sh|bash|zsh|ps1|sql|html|css|scss|md|mdx|rst|txt|json|jsonl|yaml|yml|toml|ini|cfg|conf|xml|csv|lock"
    "|proto|tf|gradle|mod|env|svg|png|jpg|pdf|log"
)
# Three searches for one character each are several times faster than one search for any of them.
_PATH_HINTS = [
    ("/", re.compile(r"/(?=[\w.])")),
    ("\\", re.compile(r"\\(?=\w)")),
    (".", re.compile(rf"\.(?=[a-z])(?:{_EXTENSIONS})\b")),
]
_PATH = re.compile(
    rf"(?:\.{{0,2}}/|~/|[A-Za-z]:\\|(?:{_FOLDERS})/)[\w.].*|.*[/\\].*(?:\.[A-Za-z]\w*|/)|.*\w\.(?:{_EXTENSIONS})"
)
_NOT_A_PATH = re.compile(r"[\w+]*://.*|www\..*|/\w+|(?:node|next|nuxt|vue|react|three|express|d3|chart)\.js", re.I)
_LINE_NUMBER = re.compile(r"(?::\d+|#L\d+(?:-L?\d+)?)+$")
_CAMEL_CASE = re.compile("[a-z][A-Z]")

_FOLD = bytes(
    ord(c.lower() if c.isalnum() or c == "_" else " " if c.isspace() or c == "-" else ".") if c.isascii() else ord(".")
    for c in map(chr, range(256))
)


def fold(text: str) -> bytes:
    """One byte a character: lower-case ASCII words, a space for white space and hyphens, a dot for all else."""
    if not text.isascii():
        for space in "\u00a0\u2010\u2011\u202f":
            text = text.replace(space, " ")
    return text.encode("ascii", "replace").translate(_FOLD)


def lower(text: str) -> str:
    """Lower case with the same offsets."""
    return text.replace("İ", "I").lower().replace("ς", "σ")


def _hide(match: re.Match[str]) -> str:
    return _HIDDEN * (match.end() - match.start())


def _without_blocks(prompt: str) -> str:
    """The prompt with its injected blocks hidden. One of an unknown name is, only if something was typed beside it."""
    known = INJECTED.sub(_hide, prompt)
    opened: dict[str, int] = {}
    pieces, position = [], 0
    for tag in _OTHER_TAG.finditer(known):
        start = tag.start()
        if not tag[1] and known[start - 1 : start] in "\n\0" and not _WRAPS_THE_PROMPT.search(tag[2]):
            opened[tag[2]] = start
        elif tag[1] and tag[2] in opened:
            pieces.append((opened.pop(tag[2]), tag.end()))
    kept = []
    for start, end in sorted(pieces):
        if end > position:
            kept += [known[position:start], _HIDDEN * (end - max(start, position))]
            position = end
    typed = "".join(kept) + known[position:]
    return typed if typed.strip("\0 \t\r\n") else known


class Text:
    """Views of a prompt, each with the prompt's own offsets.

    `typed` hides injected blocks behind NUL characters, `spoken` hides code and quotes too, and `folded` is
    `fold(spoken)`.
    """

    __slots__ = ("folded", "spoken", "typed")

    def __init__(self, prompt: str) -> None:
        self.typed = _without_blocks(prompt) if "</" in prompt else prompt
        quotes = "`" in prompt or '"' in prompt or "~~~" in prompt or "“" in prompt
        self.spoken = _QUOTED.sub(_hide, self.typed) if quotes else self.typed
        self.folded = fold(self.spoken)

    def is_prose(self, start: int, end: int) -> bool:
        """Whether a span is ordinary words, and not part of an identifier, flag, path or URL."""
        text = self.spoken
        words = text[start:end]
        if not words.islower() and _CAMEL_CASE.search(words):
            return False
        if text[start - 1 : start] in " \n" and (
            text[end : end + 1] in " \n,!" or text[end : end + 2].rstrip() in (".", "?", ":")
        ):
            return True
        if text.startswith("(", end) and not text.startswith(("(s)", "(es)"), end):
            return False
        left, right = _token(text, start, end)
        if any(edge.isalpha() for edge in text[left:start][-1:] + text[end:right][:1]):
            return False  # an accented letter carries the word on
        return _PROSE.fullmatch(text[left:start] + "word" + text[end:right]) is not None

    def has_paths(self, enough: int) -> bool:
        """Whether so many different file paths were typed, in code and quotes too."""
        text = self.typed
        if text.count("/") + text.count("\\") + text.count(".") < enough:
            return False
        hints: list[int] = []
        for character, pattern in _PATH_HINTS:
            if character in text:  # far quicker than a search that finds nothing
                hints += map(re.Match.start, pattern.finditer(text))
        if len(hints) < enough:
            return False
        paths, position = set[str](), 0
        for hint in sorted(hints):
            if hint < position:
                continue
            left, position = _token(text, hint, hint + 1)
            if position - left < _REACH:
                path = _LINE_NUMBER.sub("", text[left:position].rstrip(".:?").lstrip("@"))
                if _PATH.fullmatch(path) and not _NOT_A_PATH.fullmatch(path):
                    paths.add(path.removeprefix("./"))
                    if len(paths) == enough:
                        return True
        return False


def _token(text: str, start: int, end: int) -> tuple[int, int]:
    """The run of path and identifier characters around a span."""
    before = _TOKEN_RUN.match(text[max(0, start - _REACH) : start][::-1])
    after = _TOKEN_RUN.match(text, end, end + _REACH)
    assert before and after  # the run may be empty
    return start - before.end(), after.end()


def forms_of(term: str) -> Iterator[str]:
    """All that a term stands for: `fix{,es}` is `fix` and `fixes`."""
    choices = [part.split(",") for part in term.replace("}", "{").split("{")]
    return map("".join, product(*choices))


def _prefix_tree(forms: list[bytes]) -> bytes:
    """A pattern for the longest of the sorted forms. Sharing prefixes makes it ten times faster than a flat list."""
    branches = [
        (b" ++" if first == b" " else re.escape(first)) + _prefix_tree([form[1:] for form in group])
        for first, group in groupby(filter(None, forms), key=lambda form: form[:1])
    ]
    if b"" in forms and branches:
        branches.append(b"")
    return b"(?:" + b"|".join(branches) + b")" if len(branches) > 1 else b"".join(branches)


class Lexicon:
    """Finds English terms as whole words. Where terms overlap, the first and then the longest wins."""

    def __init__(self, terms: Iterable[tuple[str, str]]) -> None:
        """Take (label, term) pairs. A term may have several labels."""
        self.labels: dict[bytes, tuple[str, ...]] = {}
        for label, term in terms:
            for form in map(fold, forms_of(term)):
                self.labels[form] = (*self.labels.get(form, ()), label)
        self._pattern = re.compile(b"[ .]" + _prefix_tree(sorted(self.labels)) + b"(?![a-z0-9_])")

    def find(self, folded: bytes) -> Iterator[tuple[bytes, int, int]]:
        """The form, start and end of each occurrence."""
        for match in self._pattern.finditer(b" " + folded):
            form = match[0][1:]
            yield b" ".join(form.split()) if b"  " in form else form, match.start(), match.end() - 1
