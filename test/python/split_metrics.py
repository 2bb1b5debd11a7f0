"""The metrics of splitting, from the offsets of `tokenizers`, Python's own lexer and the Unicode tables of `regex`."""

import io
import keyword
import math
import re
import tokenize
import unicodedata
from collections import Counter, defaultdict
from statistics import StatisticsError, correlation, fmean

import regex
from tokenizers import Tokenizer

SHOWN = [*range(33, 127), *range(161, 173), *range(174, 256)]
HIDDEN = [byte for byte in range(256) if byte not in SHOWN]
BYTES = {chr(byte): byte for byte in SHOWN} | {chr(256 + i): byte for i, byte in enumerate(HIDDEN)}


class Split:
    """A text, the tokens that hold each of its characters, and the characters that no known token holds."""

    def __init__(self, tokenizer: Tokenizer, text: str) -> None:
        encoding = tokenizer.encode(text, add_special_tokens=False)
        self.text, self.tokens = text, encoding.tokens
        self.is_exact = tokenizer.decode(encoding.ids, skip_special_tokens=False) == text
        self.spans = [
            # A space that the tokenizer adds has the offsets of the character after it.
            (start, start if token == "▁" and text[start] != " " else end)
            for token, (start, end) in zip(encoding.tokens, encoding.offsets, strict=True)
        ]
        self.holders: list[list[int]] = [[] for _ in text]
        for index, (start, end) in enumerate(self.spans):
            if tokenizer.id_to_token(encoding.ids[index]) not in ("[UNK]", "<unk>"):
                for at in range(start, end):
                    self.holders[at].append(index)
        # Offsets show neither the marks that are stripped, nor those that are composed with a letter.
        normalize = tokenizer.normalizer.normalize_str if tokenizer.normalizer else str
        strips, composes = "e" in normalize("é"), "é" in normalize("e\u0301")
        self.kept = [bool(holders) for holders in self.holders]
        for at, character in enumerate(text):
            if not character.isascii() and regex.search(r"\p{M}", unicodedata.normalize("NFKD", character)):
                self.kept[at] = not strips and (composes or self.kept[at])

    def lost(self, start: int, end: int) -> bool:
        return not all(self.kept[start:end])

    def tokens_in(self, start: int, end: int) -> set[int]:
        return {index for holders in self.holders[start:end] for index in holders}

    def cuts(self, start: int, end: int) -> set[int]:
        return {at - start for at in range(start + 1, end) if not set(self.holders[at - 1]) & set(self.holders[at])}


def digits(splits: list[Split]) -> dict[str, float]:
    scores, patterns, bits = [], defaultdict(Counter), []
    for split in splits:
        for match in re.finditer(r"\d+", split.text):
            length, lost = len(match[0]), split.lost(*match.span())
            cuts, ideal = split.cuts(*match.span()), set(range(length - 3, 0, -3))
            if lost or not cuts & ideal:
                scores.append(float(not lost and cuts == ideal))
            else:
                precision, recall = len(cuts & ideal) / len(cuts), len(cuts & ideal) / len(ideal)
                scores.append(2 * precision * recall / (precision + recall))
            if 2 <= length <= 16 and lost:
                bits.append(length - 1.0)
            elif 2 <= length <= 16:
                patterns[length][frozenset(cuts)] += 1
    for counts in patterns.values():
        total = counts.total()
        bits += [-sum(n / total * math.log2(n / total) for n in counts.values())] * total
    return {"digitBoundaryF1": fmean(scores), "digitSplitEntropy": fmean(bits)}


def identifiers(splits: list[Split]) -> dict[str, float]:
    costs = []
    for split in splits:
        starts = [0] + [match.end() for match in re.finditer("\n", split.text)]
        for token in tokenize.generate_tokens(io.StringIO(split.text).readline):
            if token.type == tokenize.NAME and not keyword.iskeyword(token.string):
                start = starts[token.start[0] - 1] + token.start[1]
                costs.append(len(split.tokens_in(start, start + len(token.string))))
    return {"tokensPerIdentifier": fmean(costs), "identifierFragmentation": fmean(cost > 1 for cost in costs)}


def ranks(values: list[float]) -> list[float]:
    places = defaultdict(list)
    for place, value in enumerate(sorted(values)):
        places[value].append(place)
    means = {value: fmean(each) for value, each in places.items()}
    return [means[value] for value in values]


def indents(splits: list[Split]) -> dict[str, float]:
    depths, costs = [], []
    for split in splits:
        found = [match.span() for match in re.finditer(r"(?m)^[ \t]+(?=\S)", split.text)]
        step = math.gcd(*(end - start for start, end in found))
        for start, end in found:
            blank = [i for i in split.tokens_in(start, end) if split.text[slice(*split.spans[i])].isspace()]
            depths.append((end - start) / step)
            costs.append(float(len(blank) if split.is_exact else end - start + 1))
    if not any(split.is_exact for split in splits):
        return {"tokensPerIndent": fmean(costs), "indentDepthCorrelation": -1}
    try:
        spearman = correlation(ranks(depths), ranks(costs))
    except StatisticsError:
        spearman = 0
    return {"tokensPerIndent": fmean(costs), "indentDepthCorrelation": spearman}


def characters(splits: list[Split], is_byte_level: bool) -> dict[str, float]:
    def is_partial(token: str) -> bool:
        if not is_byte_level:
            return bool(re.fullmatch(r"<0x[89A-F].>", token))
        held = bytes(BYTES.get(character, 32) for character in token)
        return held.decode(errors="ignore").encode() != held

    return {"splitCharacterRatio": fmean(is_partial(token) for split in splits for token in split.tokens)}


def scripts(splits: list[Split], names: list[str]) -> dict[str, dict[str, int]]:
    pattern = regex.compile("|".join(rf"(?P<{name}>\p{{Script={name}}}\p{{Script=Inherited}}*)" for name in names))
    counts = {name: {"characters": 0, "tokens": 0} for name in names}
    for split in splits:
        seen = set()
        for match in pattern.finditer(split.text):
            own = counts[match.lastgroup]
            for at in range(*match.span()):
                fresh = set(split.holders[at]) - seen
                seen |= fresh
                own["characters"] += 1
                own["tokens"] += len(fresh) + (0 if split.kept[at] else len(split.text[at].encode()))
    return counts


def morphemes(tokenizer: Tokenizer, words: list[list[str]]) -> dict[str, float]:
    recalls, precisions = [], []
    for segments in words:
        split = Split(tokenizer, "".join(segments))
        whole = (0, len(split.text))
        gold = {len("".join(segments[:i])) for i in range(1, len(segments))}
        placed, right = len(split.tokens_in(*whole)) - 1, len(gold & split.cuts(*whole))
        if split.lost(*whole) or placed > 0:
            recalls.append(0 if split.lost(*whole) else right / len(gold))
            precisions.append(0 if split.lost(*whole) else right / placed)
    return {"morphScore": fmean(recalls), "morphPrecision": fmean(precisions)}


def measure(path: str, data: dict) -> dict[str, dict]:
    tokenizer = Tokenizer.from_file(path)
    is_byte_level = "ByteLevel" in str(tokenizer.decoder)
    tokenizer.no_truncation()
    tokenizer.no_padding()
    # It would trim the offsets.
    tokenizer.post_processor = None
    prose, code = ([Split(tokenizer, text) for text in data[name]] for name in ("prose", "code"))
    return {
        "prose": digits(prose) | morphemes(tokenizer, data["words"]),
        "characters": characters(prose, is_byte_level),
        "scripts": scripts(prose, data["scripts"]),
        "identifiers": identifiers(code),
        "indents": indents(code),
    }
