"""Which column each heading of a file stands for, and what each value of a status or a consent means."""

import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence

from edge.names import plural
from edge.sheets import column_name
from edge.site.importing.answers import OTHERS, Answer, Answers, Question, Source, subject_of
from edge.site.importing.columns import COLUMNS, IGNORE, NAMES, REPEATABLE, holds_no_rule, suggested_for, understood_as
from edge.site.importing.meanings import VOCABULARIES
from edge.site.importing.report import Report

_CHOICES = (IGNORE, *COLUMNS)
_EXAMPLES = 3
_MOST_ASKED = 30  # values of one column; the rarer ones are asked about together
_NUMBERED_ALIKE = 4  # so many notes that differ only in their numbers are asked about once


def header_fitness(answers: Answers, cells: Sequence[str]) -> int:
    """How many of the cells are known as headings, if a name is among them."""
    columns = []
    for cell in filter(None, cells):
        answer = answers.find(cell)
        columns.append(answer.meaning if answer else None if cell.startswith("#") else understood_as(cell))
    return sum(map(bool, columns)) if set(columns) & set(NAMES) else 0


def map_headings(cells: Mapping[str, Sequence[str]], answers: Answers, report: Report) -> dict[str, str]:
    """The column of each heading that has one. `cells` are by heading."""
    found = {heading: answers.find(heading) for heading in cells}
    for heading in sorted(cells, key=lambda each: column_name(each) not in COLUMNS):  # the columns' own names first
        if found[heading] is None:
            found[heading] = _by_itself(heading, cells[heading], found.values(), report)
    taken = list(_columns(found).values())
    if "name" in taken and ("first_name" in taken) != ("last_name" in taken):  # the name may then be the other half
        for heading, answer in found.items():
            if answer in (Answer("first_name", Source.UNDERSTOOD), Answer("last_name", Source.UNDERSTOOD)):
                found[heading] = None
    for heading, answer in found.items():
        if answer and answer.meaning not in _CHOICES:
            report.fault(None, f"{heading[:40]!r} cannot be {answer.meaning[:40]!r}: choose from {', '.join(_CHOICES)}")
            found[heading] = None
        elif answer and answer.source == Source.GIVEN:
            answers.keep(heading, answer.meaning)
        report.questions.append(
            Question(heading, None, _CHOICES, found[heading], _hint(heading, cells[heading], answer))
        )
    _check_together(_columns(found), report)
    return _columns(found)


def _columns(found: Mapping[str, Answer | None]) -> dict[str, str]:
    return {heading: answer.meaning for heading, answer in found.items() if answer and answer.meaning != IGNORE}


def _by_itself(heading: str, cells: Sequence[str], others: Collection[Answer | None], report: Report) -> Answer | None:
    """Beside a column `badge`, a `Card Number` may be another kind of card."""
    if heading.startswith("#"):
        return Answer(IGNORE, Source.UNDERSTOOD)
    if column := understood_as(heading):
        rivals = [each for each in others if each and each.meaning == column]
        is_joined_by_choice = column in REPEATABLE and all(each.source != Source.UNDERSTOOD for each in rivals)
        if not rivals or is_joined_by_choice or column_name(heading) == column:
            return Answer(column, Source.UNDERSTOOD)
    if holds_no_rule(heading, cells):
        report.note(None, f"the column {heading[:40]!r} is not known, and is ignored")
        return Answer(IGNORE, Source.UNDERSTOOD)
    return None


def _hint(heading: str, cells: Sequence[str], answer: Answer | None) -> str:
    examples = [repr(cell[:30]) for cell in dict.fromkeys(cells) if cell][:_EXAMPLES]
    hint = f"it has {', '.join(examples)}" if examples else "it is empty"
    suggestion = None if answer else suggested_for(heading)
    return f"{hint}, and may mean {suggestion!r}" if suggestion else hint


def _check_together(columns: Mapping[str, str], report: Report) -> None:
    if not set(columns.values()) & set(NAMES):
        report.fault(None, "the file needs a header row with the column name: say which column has the names")
    first_headings: dict[str, str] = {}
    for heading, column in columns.items():
        if (first := first_headings.setdefault(column, heading)) != heading and column not in REPEATABLE:
            report.fault(None, f"{first[:40]!r} and {heading[:40]!r} are both the column {column}: ignore one")


def map_values(heading: str, column: str, cells: Sequence[str], answers: Answers, report: Report) -> dict[str, str]:
    """The meaning of each value that has one. Any other is left as an open question."""
    vocabulary = VOCABULARIES[column]
    counts = Counter(cells)
    for subject, meaning in answers.given_for_values_of(heading).items():
        if meaning not in vocabulary.meanings:
            choices = " or ".join(vocabulary.meanings)
            report.fault(None, f"a value under {heading[:40]!r} means {choices}, not {meaning[:40]!r}")
        elif not subject.endswith(f":{OTHERS}"):  # a value that comes up later is asked about again
            answers.keep(subject, meaning, column)

    def answer_for(value: str) -> Answer | None:
        answer = answers.find(subject_of(heading, value), column)
        return answer if answer and answer.meaning in vocabulary.meanings else None

    meanings: dict[str, str] = {}
    unknown: list[str] = []
    for value, _ in counts.most_common():
        understood = None if answer_for(value) else vocabulary.understood(value)
        if understood is None:
            unknown.append(value)
        else:
            meanings[value] = understood

    groups = _alike(unknown, column, [each for each in unknown if answer_for(each)])
    for_others = answer_for(OTHERS)
    found = {}
    for shown, values in groups.items():
        found[shown] = answer_for(shown) or answer_for(_pattern(shown, column)) or for_others
        if answer := found[shown]:
            meanings |= dict.fromkeys(values, answer.meaning)
            if answer is for_others:
                answers.keep(subject_of(heading, shown), answer.meaning, column)

    for shown in list(groups)[:_MOST_ASKED]:
        rows = sum(counts[each] for each in groups[shown])
        hint = f"in {rows} {plural('row', rows)}" + ("" if shown in counts else ", with any number for #")
        report.questions.append(Question(heading, shown, vocabulary.meanings, found[shown], hint))
    if rest := [each for each in list(groups)[_MOST_ASKED:] if found[each] is for_others]:
        hint = f"{len(rest)} more, such as {', '.join(repr(each[:30]) for each in rest[:_EXAMPLES])}"
        report.questions.append(Question(heading, OTHERS, vocabulary.meanings, for_others, hint))
    return meanings


def _alike(values: Sequence[str], column: str, answered: Sequence[str]) -> dict[str, list[str]]:
    """The values that one question covers, by the text that it shows."""
    patterns = Counter(_pattern(each, column) for each in values)
    apart = set(answered)
    groups: dict[str, list[str]] = {}
    for value in values:
        pattern = _pattern(value, column)
        shown = pattern if patterns[pattern] >= _NUMBERED_ALIKE and value not in apart else value
        groups.setdefault(shown, []).append(value)
    return groups


def _pattern(value: str, column: str) -> str:
    """`Formular 12` and `Formular 13` are one kind of consent. A number by itself is a code, and so is 0."""
    return re.sub(r"\d*[1-9]\d*", "#", value) if column == "consent" and re.search(r"[^\W\d]", value) else value
