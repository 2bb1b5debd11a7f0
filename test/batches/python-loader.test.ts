import { spawn } from 'node:child_process'
import { chmodSync, existsSync, mkdirSync, readFileSync, symlinkSync } from 'node:fs'
import { resolve } from 'node:path'
import { describe, expect, test, vi } from 'vitest'
import { batches, corpus, pythonLoader } from 'vitest-llm-data'
import { createContext } from '../../dist/src/core/context.js'
import { feedOf } from '../../dist/src/core/handle.js'
import { collect, failure, folderWith, has, lastReport, PYTHON, tidy } from '../support/index.ts'
import { runVitest } from '../support/run-vitest.ts'

const python = resolve(PYTHON)

function loaderOf(code, options = {}, files = {}) {
  const folder = folderWith({ 'data.py': code, ...files })
  return Object.assign(pythonLoader(`${folder}/data.py:make`, { python, env: { FOLDER: folder }, ...options }), {
    folder,
  })
}

function plain({ data, dims, type }) {
  return { type, dims, data: Array.from(data, Number) }
}

function isAlive(pid) {
  try {
    process.kill(pid, 0)
    // A dead process stays listed until something reaps it.
    return !existsSync('/proc') || !/\) Z /.test(readFileSync(`/proc/${pid}/stat`, 'utf8'))
  } catch {
    return false
  }
}

/** Starts a worker, writes down both pids, and then does what follows. */
const WITH_WORKER = `
import multiprocessing, os, time
def make():
    worker = multiprocessing.Process(target=time.sleep, args=(600,))
    worker.start()
    with open(os.environ["FOLDER"] + "/pids", "w") as file:
        file.write(f"{os.getpid()} {worker.pid}")
`

async function expectNoneLeft(folder) {
  const pids = readFileSync(`${folder}/pids`, 'utf8').split(' ').map(Number)
  expect(pids).toHaveLength(2)
  await vi.waitFor(() => expect(pids.filter(isAlive)).toEqual([]), 5000)
}

test('misuse is refused before Python starts', async () => {
  expect(() => pythonLoader('train/data.py')).toThrow("as in 'train/data.py:make_loader'")
  expect(() => pythonLoader('a.py:f', { args: { when: new Date() } })).toThrow('an object of JSON values')
  expect(() => pythonLoader('a.py:f', { args: { most: Infinity } })).toThrow('an object of JSON values')
  expect(() => pythonLoader('a.py:f', { env: { RANK: 0 as never } })).toThrow('an object of strings')
  expect(await failure(collect(pythonLoader('missing.py:f')))).toMatch(/^missing\.py: /)
  expect(await failure(collect(loaderOf('', { python: 'no/such/python' })))).toContain('There is no Python at no/such')
  const env = { VIRTUAL_ENV: '/no/such/env' }
  expect(await failure(collect(loaderOf('', { python: undefined, env })))).toContain('VIRTUAL_ENV names /no/such/env')
})

describe.runIf(has.python)('pythonLoader', () => {
  test.runIf(has.slow)('tensors of torch and NumPy arrive value for value, in any container', async () => {
    const items = await collect(
      loaderOf(`
import collections, dataclasses, numpy as np, torch
from transformers import BatchEncoding
@dataclasses.dataclass
class Own:
    input_ids: object
def make():
    grid = torch.arange(6).reshape(2, 3)
    yield {
        "turned": grid.T, "slice": grid[1:, 1:], "empty": grid[:0], "flags": grid > 3, "one": grid[1, 2],
        "half": torch.tensor([0.5, 2], dtype=torch.bfloat16, requires_grad=True), "sparse": grid.to_sparse(),
        "big_endian": np.array([1, 65535], dtype=">u2"), "fortran": np.asfortranarray(grid.numpy()),
        "scalar": np.int32(7), "words": np.array(["a", "b"]), "ragged": [[1, 2], [], [3]], "mixed": [1, 2.5],
        "wide": [2 ** 40, 2 ** 63], "nan": float("nan"), "text": "한\\ud800", "__proto__": [1], "other": object(),
    }
    yield BatchEncoding({"input_ids": grid})
    yield collections.namedtuple("Named", "input_ids")(grid)
    yield Own(grid)
    yield ({"input": grid}, grid)
`),
    )
    const [{ turned, slice, empty, flags, half, sparse, big_endian, fortran, ...rest }, ...containers] = items
    const grid = { type: 'int64', dims: [2, 3], data: [0, 1, 2, 3, 4, 5] }
    expect([turned, slice, empty, flags, half, sparse, big_endian, fortran].map(plain)).toEqual([
      { type: 'int64', dims: [3, 2], data: [0, 3, 1, 4, 2, 5] },
      { type: 'int64', dims: [1, 2], data: [4, 5] },
      { type: 'int64', dims: [0, 3], data: [] },
      { type: 'bool', dims: [2, 3], data: [0, 0, 0, 0, 1, 1] },
      { type: 'bfloat16', dims: [2], data: [0.5, 2] },
      grid,
      { type: 'uint16', dims: [2], data: [1, 65535] },
      grid,
    ])
    expect(Object.entries(rest)).toEqual([
      ['one', 5],
      ['scalar', 7],
      ['words', ['a', 'b']],
      ['ragged', [[1, 2], [], [3]]],
      ['mixed', [1, 2.5]],
      ['wide', [2 ** 40, 2n ** 63n]],
      ['nan', NaN],
      ['text', '한\ud800'],
      ['__proto__', [1]],
      ['other', '<object>'],
    ])
    const [pair] = containers.splice(3)
    expect([...containers.map(({ input_ids }) => input_ids), pair[0].input, pair[1]].map(plain)).toEqual(
      Array.from({ length: 5 }, () => grid),
    )
  })

  test.runIf(has.slow).each(['fork', 'spawn'])('a DataLoader with workers that start by %s', async (start) => {
    const loader = loaderOf(
      `
import torch
class Rows(torch.utils.data.Dataset):
    def __len__(self): return 8
    def __getitem__(self, i):
        print("row", i)
        return torch.arange(i, i + 4), torch.arange(i + 1, i + 5)
def make(start):
    return torch.utils.data.DataLoader(Rows(), batch_size=2, num_workers=1, multiprocessing_context=start)
`,
      { args: { start } },
    )
    const all = await collect(loader)
    expect(all.map(([x]) => Number(x.data[0]))).toEqual([0, 2, 4, 6])
    await expect(all).toHaveShiftConsistency()
  })

  test('printing, in any way and any amount, does no harm', async () => {
    const folder = folderWith({ wrapper: `#!/bin/sh\necho Welcome\nexec '${python}' "$@"\n` })
    chmodSync(`${folder}/wrapper`, 0o755)
    const code = `
import os, sys
print("importing")
def make():
    for i in range(3):
        print("x" * 500_000); os.write(1, b"\\0\\xff" * 100); os.system("echo child")
        yield {"input_ids": list(range(i, 200_000)), "read": sys.stdin.read()}
`
    const all = await collect(loaderOf(code, { python: `${folder}/wrapper` }))
    expect(all.map(({ input_ids, read }) => [input_ids[0], input_ids.at(-1), read])).toEqual(
      [0, 1, 2].map((first) => [first, 199_999, '']),
    )
  })

  test('a check is sent only the fields that it can read, and a map all', async () => {
    const code = `
class Costly:
    def __array__(self): raise RuntimeError("it was sent")
def make():
    yield {"src": [[1, 2]], "labels": [[2, 3]], "pixel_values": Costly()}
`
    await expect(batches(loaderOf(code), { fields: { ids: 'src' } }).take(1)).toHaveShiftConsistency()
    expect(await failure(expect(loaderOf(code)).toHaveBatchShape())).toContain('"src", "labels", "pixel_values"')
    expect(await failure(expect(loaderOf(code).map((batch) => batch)).toHaveBatchShape())).toContain('it was sent')
  })

  test.each([
    ['def make(): yield [1]', {}],
    ['def make(): return [[1], [2]]', { length: 2 }],
    ['class make(list):\n drop_last = True\n def __init__(self): self.append([1])', { length: 1, dropsLast: true }],
  ])('each entry has what the loader says of itself, also after a map: %j', async (code, facts) => {
    const chunks = await collect(feedOf(loaderOf(code).map((item) => item))!.read(createContext()))
    expect(chunks.flat().at(-1)!.loader).toEqual(facts)
  })

  test('a long tuple needs names, and rows of text feed a corpus', async () => {
    const code = 'import numpy as np\ndef make(): yield np.array([[5, 6]]), np.array([[1, 1]]), np.array([[5, 6]])'
    expect(await failure(expect(loaderOf(code)).toHaveBatchShape())).toContain("{ columns: ['input_ids'")
    expect(await failure(expect(loaderOf(code)).toSustainThroughput(1, { warmup: 0 }))).toContain('a tuple of 3')
    await expect(loaderOf(code, { columns: ['input_ids', 'attention_mask', 'labels'] })).toHaveShiftConsistency()
    expect(await failure(collect(loaderOf(code, { columns: ['input_ids'] })))).toContain('a tuple of 3')
    expect(await collect(corpus(loaderOf('def make(): return [{"text": "one", "n": 1}]')))).toEqual(['one'])
  })

  test('a traceback arrives whole, after the batches before it', async () => {
    const loader = loaderOf(`def read():
    try: {}["x\\x1b[31m"]
    except KeyError as error: raise ValueError("bad\\x1b[31m row") from error
def make():
    yield {"input_ids": [1]}
    print("about to fail")
    read()
`)
    expect(await collect(loader.take(1))).toEqual([{ input_ids: [1] }])
    const message = await failure(collect(loader))
    expect(message).toMatch(/^<tmp>\/data\.py:make raised ValueError after 1 batch\.\n {2}Traceback/)
    expect(message).toMatch(
      /KeyError[^]*direct cause[^]*line 7, in make[^]*ValueError: bad\\u001b\[31m row\n[^]*about to fail/,
    )
    expect(message).not.toContain('bridge.py')
    expect(await failure(expect(loader).toHaveBatchShape({ redact: true }))).toBe(
      '<tmp>/data.py:make raised ValueError after 1 batch.',
    )
  })

  test.each([
    ['def make_loader(): pass', 'That file defines: make_loader.'],
    ['def make(): pass', 'the type NoneType, which is no loader'],
    ['def make(): return {"train": []}', 'gave a mapping (dict)'],
    ['def make(): return iter([]), iter([])', 'the type list_iterator before its first batch, which is no batch'],
    ['def make(): return []', 'There is nothing to check'],
    ['def make(split): pass', 'Its keywords are given as'],
    ['def make(:', 'raised SyntaxError'],
    ['import no_such_module', 'It ran under .venv/bin/python (the option python)'],
    ['from . import sibling', 'Name the module and not the file'],
    ['import sys; sys.exit(0)', 'raised SystemExit'],
    [
      'import os\ndef make():\n yield [1]\n os._exit(0)',
      'Python ended (exit code 0) while it ran <tmp>/data.py:make, after 1 batch',
    ],
    ['import ctypes\ndef make(): ctypes.string_at(0)', 'Segmentation fault'],
  ])('%j is explained', async (code, words) => {
    expect(await failure(expect(loaderOf(code)).toHaveBatchShape())).toContain(words)
  })

  test('files import their siblings and their package, under any name', async () => {
    const cwd = folderWith({
      'train/__init__.py': '',
      'train/size.py': 'N = 2',
      'train/data.py': 'from .size import N\nfrom train.size import N as M\ndef make(): return [[N, M]]',
      'flat/size.py': 'N = 3',
      'flat/json.py': 'from size import N\nloader = [[N]]',
      'flat/my-data.py':
        'class Rows:\n def __len__(self): return 2\n def __getitem__(self, i): return [i]\ndef make(): return Rows()',
    })
    const targets = ['train/data.py:make', 'train.data:make', 'flat/json.py:loader', 'flat/my-data.py:make']
    const all = await Promise.all(targets.map((target) => collect(pythonLoader(target, { python, cwd }))))
    expect(all).toEqual([[[2, 2]], [[2, 2]], [[3]], [[0], [1]]])
  })

  test('the interpreter is the option, the active environment, .venv, then PATH', async () => {
    const cwd = resolve(folderWith({ 'app/a.py': 'import sys\ndef make(): yield {"by": sys.executable}' }))
    for (const name of ['given', 'active', 'conda', '.venv']) {
      mkdirSync(`${cwd}/${name}/bin`, { recursive: true })
      symlinkSync(python, `${cwd}/${name}/bin/python`)
    }
    const by = async (env, given?) => {
      const none = { VIRTUAL_ENV: undefined, CONDA_PREFIX: undefined, CONDA_DEFAULT_ENV: undefined }
      const [item] = await collect(pythonLoader('app/a.py:make', { cwd, python: given, env: { ...none, ...env } }))
      return item.by.split('/').at(-3)
    }
    const [active, conda] = [{ VIRTUAL_ENV: `${cwd}/active` }, { CONDA_PREFIX: `${cwd}/conda` }]
    expect(await by(active, 'given')).toBe('given')
    expect(await by({ ...active, ...conda })).toBe('active')
    expect(await by(conda)).toBe('conda')
    expect(await by({ ...conda, CONDA_DEFAULT_ENV: 'base' })).toBe('.venv')
    expect(await by({ PATH: `${cwd}/given/bin` }, 'python')).toBe('given')
    // This project has a .venv of its own, so PATH is reached only from a folder outside it.
    const outside = pythonLoader('site:getsitepackages', {
      cwd: '/',
      env: { VIRTUAL_ENV: '', CONDA_PREFIX: '', PATH: '' },
    })
    expect(await failure(collect(outside))).toContain('No Python was found')
  })

  test('an endless loader is stopped with its worker, and cleans up', async () => {
    const loader = loaderOf(`${WITH_WORKER}
    try:
        while True: yield {"input_ids": [1, 2]}
    finally:
        open(os.environ["FOLDER"] + "/closed", "w")
`)
    await expect(loader.take(3)).toHaveBatchShape()
    expect(existsSync(`${loader.folder}/closed`)).toBe(true)
    await expectNoneLeft(loader.folder)
  })

  test.runIf(has.slow)('a test that times out leaves no process', async () => {
    const { folder } = loaderOf(`${WITH_WORKER}    time.sleep(600)`)
    const { tests } = await runVitest('python-timeout', { env: { FOLDER: folder } })
    expect(tests.stuck.errors.join('\n')).toMatch(/timed out[^]*after 0 batches\. Its source is stuck/)
    expect(tests['nothing is left of it'].state).toBe('passed')
  })

  test('nor does a Node that is killed, while Python is stuck in C', async () => {
    const { folder } = loaderOf(`${WITH_WORKER}    import re; re.match("(a+)+b", "a" * 99)`)
    const program = `import { pythonLoader } from 'vitest-llm-data'
      for await (const _ of pythonLoader('${folder}/data.py:make', { python: '${PYTHON}' }));`
    const node = spawn(process.execPath, ['--input-type=module', '-e', program], {
      env: { ...process.env, FOLDER: folder },
    })
    await vi.waitFor(() => expect(readFileSync(`${folder}/pids`, 'utf8')).toContain(' '), 30_000)
    node.kill('SIGKILL')
    await expectNoneLeft(folder)
  })

  test('throughput is timed inside Python, on counts that are right', async ({ task }) => {
    const loader = loaderOf(`
import numpy as np, time
def make():
    while True:
        time.sleep(0.01)
        yield {"text": "words", "inputIds": np.ones((2, 5), int), "attention_mask": np.array([[1] * 5, [1, 0, 0, 0, 0]])}
        yield {"input_ids": [[1, 2, 3], [4, 5, 0]], "attention_mask": [[1, 1, 1], [1, 1, 0]]}
`)
    await expect(loader).toSustainThroughput(1, { batches: 4, warmup: 2 })
    const { metrics, notes } = lastReport(task)
    expect(metrics).toMatchObject({ batches: 4, tokens: 32 })
    expect(metrics.realTokensPerSecond / metrics.tokensPerSecond).toBeCloseTo(22 / 32)
    expect(metrics.seconds).toBeGreaterThanOrEqual(0.02)
    expect(notes).toContain('Timed inside Python.')

    await expect(loader.map((batch) => batch).take(5)).toSustainThroughput(1)
    expect(lastReport(task).notes.join()).toContain('includes sending each batch')
    await expect(loaderOf('def make(): return [([[1, 2]], [[2, 3]])] * 3')).toSustainThroughput(1)
    expect(lastReport(task).metrics).toMatchObject({ batches: 2, tokens: 4, realTokensPerSecond: undefined })
    const pairs = loaderOf('def make(): return [{"prompt_ids": [1], "chosen_ids": [2], "rejected_ids": [3]}] * 2')
    await expect(pairs).toSustainThroughput(1)
    expect(lastReport(task).notes.join()).not.toContain('Timed inside Python.')
    const nameless = expect(loaderOf('def make(): yield {"src": [1]}')).toSustainThroughput(1)
    expect(await failure(nameless)).toContain('No field of this batch holds token ids.')
  })

  test.runIf(has.slow).each([
    ['', 'passed'],
    ['raise OSError("disk")', 'failed'],
  ])('a preset starts the loader once for its batch checks, and once to time it: %j', async (ending, state) => {
    const { folder } = loaderOf(`
import os
def make():
    with open(os.environ["FOLDER"] + "/starts", "a") as file: file.write("x")
    for i in range(5):
        ids = [20 + i, 30, 31, 32, int(os.environ["EOS"])]
        yield {"input_ids": [ids], "labels": [ids]}
    ${ending}
`)
    const { tests, output } = await runVitest('python-preset', { env: { FOLDER: folder } })
    const states = Object.entries<{ state: string }>(tests).flatMap(([title, each]) =>
      title.startsWith('boundaries') ? [] : each.state,
    )
    expect(states.length).toBeGreaterThan(5)
    expect(new Set(states), tidy(output)).toEqual(new Set([state]))
    expect(readFileSync(`${folder}/starts`, 'utf8')).toBe('xx')
  })
})
