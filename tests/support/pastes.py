"""The ways in which a log changes before it reaches the doctor."""

import html
import json
import re
import textwrap


def each_line(text, change):
    return "".join(change(line) + "\n" for line in text.splitlines())


def cut(text, width):
    return each_line(text, lambda line: "\n".join(line[at : at + width] for at in range(0, len(line), width)))


PASTES = {
    "as it is": lambda text: text,
    "crlf": lambda text: cut(text, 80).replace("\n", "\r\n"),
    "colours": lambda text: re.sub(r"(\w+Error|undefined|'|\n)", "\x1b[01;31m\x1b[K\\1\x1b[0m", text),
    "colours without escapes": lambda text: re.sub(r"(\w+Error|undefined)", r"[0;31m\1[0m", text),
    "curly quotes": lambda text: text.replace("`", "\u2018").replace("'", "\u2019").replace('"', "\u201d"),
    "hard spaces": lambda text: text.replace(" ", "\xa0"),
    "mail": lambda text: each_line(each_line(text, lambda line: textwrap.fill(line, 70)), lambda line: f"> {line}"),
    "torchrun": lambda text: "".join(each_line(text, f"[rank{rank}]: {{}}".format) for rank in range(8)),
    "docker": lambda text: each_line(text, lambda line: f"#14 3.071 {line}"),
    "ci": lambda text: each_line(cut(text, 100), lambda line: f"2025-03-01T10:00:00.1234567Z {line}"),
    "box": lambda text: each_line(cut(text, 76), lambda line: f"│ {line:<76} │"),
    "notebook": lambda text: json.dumps({"traceback": text}, ensure_ascii=False),
    "web page": html.escape,
    "powershell": lambda text: text.encode("utf-16"),
    "utf-16 without a mark": lambda text: text.encode("utf-16-be"),
    "gbk": lambda text: text.encode("gbk"),
}
