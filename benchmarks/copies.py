"""Measure the copy check on planted copies, then its time and memory on large classes.

Run from the project's folder: python -m benchmarks.copies
All classes are invented: the tests' sample solutions, and functions drawn from the idioms below.
"""

import ast
import random
import re
import resource
import sys
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

from grader.classroom.similar import rank
from tests.corpus import CORRECT

Disguise = Callable[[str, random.Random], str]

# Six exercises, each with its usual approaches. «a¦b» is a choice. Earlier approaches and choices
# are likelier, so that honest students often write the same function.
_EACH = "«for x in xs:¦for x in xs[:]:¦for x in list(xs):¦for i, x in enumerate(xs):»"
_INDEXES = "«range(len(xs))¦range(0, len(xs))¦range(len(xs) - 1)¦range(0, len(xs), 1)»"
_GUARD = "«¦¦if not xs: return 0¦if len(xs) == 0: return 0¦if xs == [] or xs == (): return 0»"
_ADD = "«out.append(x)¦out += [x]¦out = out + [x]¦out.extend([x])¦out.insert(len(out), x)»"
_NEW = "out = «[]¦[]¦list()»"
_RESULT = "return «out¦out¦list(out)¦out[:]»"
IDIOMS = {
    "position(xs, k)": [
        f"{_GUARD}\nfor i in {_INDEXES}:\n if «k <= xs[i]¦k < xs[i] or k == xs[i]¦k < xs[i]»:"
        "\n  return i\n «¦¦else: continue¦elif k > xs[-1]: return len(xs)»\nreturn len(xs)",
        f"{_GUARD}\nn = 0\n{_EACH}\n if «k > x¦x - k < 0»: n += 1\n «¦else: break¦else: return n»"
        "\nreturn n",
        f"{_GUARD}\ni = 0\nwhile «i < len(xs)¦i != len(xs)¦i <= len(xs) - 1»:"
        "\n if xs[i] >= k: «break¦return i»\n i += 1\nreturn «i¦len(xs)»",
        f"{_GUARD}\nif k «<¦<=» xs[0]: return 0\nif k > xs[«-1¦len(xs) - 1»]: return len(xs)"
        f"\nfor i in {_INDEXES}:\n if «xs[i] < k <= xs[i + 1]¦k > xs[i] and k <= xs[i + 1]»:"
        "\n  return i + 1",
    ],
    "distinct(xs)": [
        f"{_NEW}\n{_EACH}\n if «x not in out¦out.count(x) == 0¦out.count(x) < 1»: {_ADD}"
        f"\n{_RESULT}",
        f"{_NEW}\nfor i in {_INDEXES}:\n if xs[i] not in «out¦xs[:i]¦xs[0:i]»:"
        f"\n  «out.append(xs[i])¦out += [xs[i]]»\n{_RESULT}",
        f"«xs.reverse()¦xs = xs[::-1]»\n{_EACH}\n «if¦while» xs.count(x) «> 1¦>= 2¦!= 1»:"
        "\n  «xs.remove(x)¦xs.pop(xs.index(x))¦del xs[xs.index(x)]»\nreturn xs[::-1]",
    ],
    "only_once(xs, k)": [
        f"n = 0\n{_EACH}\n if «x[1] == k¦k in x¦x[-1] == k»: n += 1\n «¦¦if n > 1: return False»"
        "\n«return n == 1¦if n == 1: return True¦if n != 1: return False»"
        "\n«¦return False¦return True»",
        f"{_NEW}\nfor i in {_INDEXES}:\n if xs[i][1] == k: out «+= [xs[i]]¦+= [k]¦+= [1]»"
        "\nreturn «len(out) == 1¦True if len(out) == 1 else False¦len(out) < 2»",
        "out = «[x[1] for x in xs]¦tuple(map(lambda x: x[1], xs))¦list(map(lambda x: x[1], xs))»"
        "\nif out.count(k) «== 1¦<= 1»: return True\nelse: return False",
    ],
    "by_age(xs)": [
        f"{_NEW}\nwhile «xs¦len(xs) > 0¦xs != []¦len(xs)»:\n x = xs[«0¦0¦-1»]"
        "\n for y in «xs¦xs[1:]»:\n  if y[1] «>¦>=» x[1]: x = y"
        f"\n «xs.remove(x)¦xs.pop(xs.index(x))»\n {_ADD}\n{_RESULT}",
        "xs.sort(key=lambda x: «x[1]¦x[-1]¦int(x[1])»«, reverse=True¦»)\nreturn «xs¦xs[::-1]»",
        f"for i in {_INDEXES}:\n for j in range(«i + 1, len(xs)¦len(xs)¦i, len(xs)¦i»):"
        "\n  if xs[i][1] «<¦<=¦>» xs[j][1]:"
        "\n   «xs[i], xs[j] = xs[j], xs[i]¦t = xs[i]; xs[i] = xs[j]; xs[j] = t»\nreturn xs",
    ],
    "largest(xs, k)": [
        f"{_NEW}\n«for i in range(k)¦while len(out) < k¦for i in range(0, k)¦while xs»:"
        f"\n x = max(xs)\n {_ADD}\n «xs.remove(x)¦xs.pop(xs.index(x))¦del xs[xs.index(x)]»"
        "\nreturn «out¦out[:k]¦out[0:k]»",
        f"{_NEW}\nwhile «xs¦k > 0¦len(xs) != 0»:\n x = xs[0]\n for y in «xs¦xs[1:]»:"
        f"\n  if y «>¦>=» x: x = y\n xs.remove(x)\n {_ADD}\n «¦k -= 1»\nreturn out[«:k¦0:k»]",
        f"{_GUARD}\nout = sorted(xs«, reverse=True¦, key=lambda x: -x»)\nreturn out[«:k¦0:k»]",
    ],
    "mean_above(xs, k)": [
        f"{_GUARD}\n«t = 0; n = 0¦t, n = 0, 0¦t = n = 0¦t = 0.0; n = 0»\n{_EACH}"
        "\n if x «>¦>=» k: «t += x; n += 1¦n += 1; t += x¦t += float(x); n += 1»"
        "\n«if n == 0¦if not n¦if n < 1»: return «0¦None¦0.0»\nreturn «t / n¦float(t) / n»",
        f"{_NEW}\n{_EACH}\n if x «>¦>=» k: {_ADD}"
        "\nif «len(out) == 0¦out == []¦not out»: return «0¦None»\nreturn sum(out) / len(out)",
        "out = «[x for x in xs if x > k]¦list(filter(lambda x: x > k, xs))»"
        "\nreturn sum(out) / «len(out)¦max(1, len(out))¦(len(out) or 1)»",
    ],
}


def _likely(options: list[str], rng: random.Random) -> str:
    return rng.choices(options, [1 / place for place in range(1, len(options) + 1)])[0]


def honest_function(signature: str, rng: random.Random) -> str:
    approach = _likely(IDIOMS[signature], rng)
    body = re.sub("«(.*?)»", lambda choice: _likely(choice[1].split("¦"), rng), approach)
    return ast.unparse(ast.parse(f"def {signature}:\n " + body.replace("\n", "\n "))) + "\n"


def honest_file(rng: random.Random) -> str:
    return "\n".join(honest_function(signature, rng) for signature in IDIOMS)


def rename(source: str, rng: random.Random) -> str:
    tree = ast.parse(source)
    nodes = list(ast.walk(tree))
    bound = [n.id for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)]
    bound += [node.arg for node in nodes if isinstance(node, ast.arg)]
    names = {name: f"{rng.choice('vwV')}{rng.randrange(10**6)}" for name in bound}
    for node in nodes:
        if isinstance(node, ast.Name):
            node.id = names.get(node.id, node.id)
        elif isinstance(node, ast.arg):
            node.arg = names[node.arg]
    return ast.unparse(tree)


def reorder(source: str, rng: random.Random) -> str:
    """Shuffle the functions, and exchange some neighbouring assignments."""
    tree = ast.parse(source)
    rng.shuffle(tree.body)
    for body in _bodies(tree):
        for i in range(len(body) - 1):
            if all(isinstance(s, ast.Assign) for s in body[i : i + 2]) and rng.random() < 0.5:
                body[i], body[i + 1] = body[i + 1], body[i]
    return ast.unparse(tree)


def comment(source: str, rng: random.Random) -> str:
    endings = ["", "  # it's my own (really", "\n", "\n# next step"]
    return "\n".join(line + rng.choice(endings) for line in source.splitlines())


def flip(source: str, rng: random.Random) -> str:
    """Mirror comparisons, and negate tests while exchanging their branches."""
    mirror = {ast.Lt: ast.Gt, ast.Gt: ast.Lt, ast.LtE: ast.GtE, ast.GtE: ast.LtE, ast.Eq: ast.Eq}
    tree = ast.parse(source)
    for node in list(ast.walk(tree)):
        if isinstance(node, ast.Compare) and len(node.ops) == 1:
            for old, new in mirror.items():
                if isinstance(node.ops[0], old) and rng.random() < 0.8:
                    node.left, node.comparators = node.comparators[0], [node.left]
                    node.ops = [new()]
                    break
        elif isinstance(node, ast.If) and node.orelse and rng.random() < 0.8:
            node.test = ast.UnaryOp(ast.Not(), node.test)
            node.body, node.orelse = node.orelse, node.body
    return ast.unparse(tree)


def pad(source: str, rng: random.Random) -> str:
    """Scatter dead code and debugging prints."""
    filler = ["spare = 0", "note = [1, 2]; other = note", "if False: print(1)", "pass", "print(7)"]
    tree = ast.parse(source)
    for body in _bodies(tree):
        if rng.random() < 0.5:
            place = rng.randrange(len(body))
            body[place:place] = ast.parse(rng.choice(filler)).body
    return ast.unparse(tree)


def spoil(source: str, rng: random.Random) -> str:
    """Delete three brackets or colons, so that the file no longer parses."""
    places = [mark.start() for mark in re.finditer(r"[):\]]", source)]
    for place in sorted(rng.sample(places, 3), reverse=True):
        source = source[:place] + source[place + 1 :]
    return source


def everything(source: str, rng: random.Random) -> str:
    for disguise in (rename, reorder, flip, pad, comment):
        source = disguise(source, rng)
    return source


def half(source: str, own: str, rng: random.Random) -> str:
    """Replace half of the functions of `own` with those of `source`, and disguise the result."""
    theirs, mine = _functions(source), _functions(own)
    common = [name for name in mine if name in theirs]
    mine |= {name: theirs[name] for name in rng.sample(common, (len(common) + 1) // 2)}
    return everything("\n".join(mine.values()), rng)


DISGUISES: list[Disguise] = [rename, reorder, comment, flip, pad, spoil, everything]


def _bodies(tree: ast.Module) -> list[list[ast.stmt]]:
    kinds = ast.FunctionDef | ast.If | ast.For | ast.While
    return [node.body for node in ast.walk(tree) if isinstance(node, kinds)]


def _functions(source: str) -> dict[str, str]:
    body = ast.parse(source).body
    return {node.name: ast.unparse(node) for node in body if isinstance(node, ast.FunctionDef)}


def planted_class(
    honest: list[str], rng: random.Random
) -> tuple[dict[str, str], dict[tuple[str, str], str]]:
    """Return a class with a copy in each disguise and a half copy, and each planted pair's kind."""
    own, *rest = rng.sample(honest, len(honest))
    files = {f"honest{number}": source for number, source in enumerate(rest)}
    copies = [(each.__name__, each(rest[number], rng)) for number, each in enumerate(DISGUISES)]
    copies.append(("half", half(rest[len(copies)], own, rng)))
    files |= {f"copy{number}": source for number, (_, source) in enumerate(copies)}
    return files, {(f"copy{n}", f"honest{n}"): kind for n, (kind, _) in enumerate(copies)}


def accuracy(title: str, make: Callable[[random.Random], list[str]], classes: int = 40) -> None:
    above: Counter[str] = Counter()
    flagged: Counter[str] = Counter()
    honest_pairs = honest_flagged = 0
    for seed in range(classes):
        rng = random.Random(seed)
        files, planted = planted_class(make(rng), rng)
        pairs = rank(files)
        honest = [pair for pair in pairs if (pair.a, pair.b) not in planted]
        honest_pairs += len(files) * (len(files) - 1) // 2 - len(planted)
        honest_flagged += sum(pair.flagged for pair in honest)
        for pair in pairs:
            if kind := planted.get((pair.a, pair.b)):
                above[kind] += pair.score > honest[0].score
                flagged[kind] += pair.flagged
    print(f"{title}, {classes} classes: {honest_flagged} of {honest_pairs:,} honest pairs flagged")
    print(f"  {'disguise':12}{'above every honest pair':>25}{'flagged':>10}")
    for kind in planted.values():
        print(f"  {kind:12}{above[kind] / classes:25.0%}{flagged[kind] / classes:10.0%}")


def recombined(size: int, rng: random.Random) -> list[str]:
    """Build each file from the sample solutions' few dozen versions of each function."""
    solutions = [_functions(source) for source in CORRECT.values()]
    versions = [[each[name] for each in solutions if name in each] for name in solutions[0]]
    return ["\n".join(rng.choice(options) for options in versions) for _ in range(size)]


def cost(kind: str, size: int) -> str:
    rng = random.Random(0)
    sources = recombined(size, rng) if kind == "recombined" else idiomatic(size, rng)
    # Renamed, so that files do not repeat each other's text.
    files = {f"{number}.py": rename(source, rng) for number, source in enumerate(sources)}
    wall, cpu = time.perf_counter(), time.process_time()
    flagged = sum(pair.flagged for pair in rank(files))
    wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    megabytes = peak / (2**20 if sys.platform == "darwin" else 2**10)
    return (
        f"{size:,} {kind} files: {cpu:.1f} s of CPU, {wall:.1f} s in all, "
        f"{megabytes:.0f} MB, {flagged:,} pairs flagged"
    )


def idiomatic(size: int, rng: random.Random) -> list[str]:
    return [honest_file(rng) for _ in range(size)]


def main() -> None:
    accuracy("The sample solutions", lambda _: list(CORRECT.values()))
    accuracy("30 students with shared idioms", lambda rng: idiomatic(30, rng))
    accuracy("200 students with shared idioms", lambda rng: idiomatic(200, rng))
    for kind in ("idiomatic", "recombined"):
        for size in (500, 5000):
            with ProcessPoolExecutor(1, get_context("spawn")) as fresh_process:
                print(fresh_process.submit(cost, kind, size).result())
    # Last, since a new process starts with its parent's peak memory as its own.
    accuracy("5,000 students with shared idioms", lambda rng: idiomatic(5000, rng), classes=5)


if __name__ == "__main__":
    main()
