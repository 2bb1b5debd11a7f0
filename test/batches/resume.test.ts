import { readdirSync } from 'node:fs'
import { resolve } from 'node:path'
import { describe, expect, test } from 'vitest'
import { pythonLoader } from 'vitest-llm-data'
import { createContext } from '../../dist/src/core/context.js'
import { feedOf } from '../../dist/src/core/handle.js'
import { loaderSuite } from '../../dist/src/suites/loader.js'
import { collect, failure, folderWith, has, PYTHON } from '../support/index.ts'
import { checksOf } from '../support/run-suite.ts'

const python = resolve(PYTHON)
const entriesOf = async (loader) => (await collect(feedOf(loader)!.read(createContext()))).flat()

const COUNTER = `
import os
class make:
    at, saved_by = 0, None
    def __iter__(self):
        while self.at < 4:
            self.at += 1
            yield {"at": self.at, "is_new": self.saved_by not in (None, os.getpid())}
    def state_dict(self): return {"at": self.at, "saved_by": os.getpid(), "large": bytes(300_000)}
    def load_state_dict(self, state): self.__dict__.update(state)
`

describe.runIf(has.python)('resumeAfter', () => {
  const resumed = (code, resumeAfter, cwd = folderWith({ 'data.py': code })) =>
    pythonLoader('data.py:make', {
      python,
      cwd,
      resumeAfter,
      env: { TMPDIR: resolve(cwd), PYTHONDONTWRITEBYTECODE: '1' },
    })

  test('a new process goes on where the first stopped, and no file is left', async () => {
    const cwd = folderWith({ 'data.py': COUNTER })
    const entries = await entriesOf(resumed(COUNTER, 2, cwd))
    expect(entries.map(({ value, location }) => [value, location])).toEqual([
      [{ at: 3, is_new: true }, { batch: 2 }],
      [{ at: 4, is_new: true }, { batch: 3 }],
    ])
    expect(readdirSync(cwd)).toEqual(['data.py'])
  })

  test.each([
    [COUNTER, 5, 'ended after 4 batches, so it cannot be resumed after 5.'],
    ['def make(): return [[1]]', 1, 'the type list, which has no state_dict and no load_state_dict.'],
    [`${COUNTER}    def load_state_dict(self, state): state["epoch"]`, 1, 'raised KeyError after 1 batch.'],
  ])('what cannot be resumed is explained: %#', async (code, after, words) => {
    expect(await failure(collect(resumed(code, after)))).toContain(words)
  })
})

test.runIf(has.python)('workers that each read the whole stream are told from duplicates in the data', async () => {
  const code = `
class IterableDataset: pass
class make(list):
    dataset = IterableDataset()
    def __init__(self, rank, ranks, workers):
        self.num_workers = workers
        self.extend({"input_ids": [[i + 2, 7]]} for i in [*range(rank, 20, ranks)] * 2)
`
  const target = `${folderWith({ 'data.py': code })}/data.py:make`
  const sharesWith = async (workers) => {
    const loader = ({ rank, ranks }) => pythonLoader(target, { python, args: { rank, ranks, workers } })
    return (await checksOf(loaderSuite({ loader, ranks: 2 })))[0]
  }
  expect(await Promise.all([2, 0].map(sharesWith))).toEqual(['shares failed repeated-sequence', 'shares passed'])
})

describe.runIf(has.python && has.slow)('real loaders', () => {
  test("PyTorch's sampler, accelerate and a stream of datasets, with and without their usual mistakes", async () => {
    const setups = {
      sampler: ['sampled', {}],
      dropLast: ['sampled', { drop_last: true }],
      noSetEpoch: ['sampled', { set_epoch: false }],
      ownSeed: ['sampled', { own_seed: true }],
      accelerate: ['accelerated', {}],
      stream: ['streamed', { files: 48 }],
      // These do not divide among two ranks, which then take the rows in turn.
      oddFiles: ['streamed', { files: 47 }],
      buffered: ['streamed', { buffer_size: 16 }],
      filtered: ['streamed', { files: 4, buffer_size: 1, filtered: true }],
    }
    const options = { python, args: { setups, resume_after: 5 }, env: { PYTHONDONTWRITEBYTECODE: '1' } }
    const runs = await collect(
      pythonLoader<{ key: string; batches: object[] }>('test/batches/torch_loaders.py:record', options),
    )
    const special = { accelerate: { resumeAfter: undefined }, filtered: { shuffled: false } }
    const alarms = {}
    for (const name of Object.keys(setups)) {
      const loader = ({ rank, ranks, epoch, resumeAfter = 0 }) =>
        runs.find(({ key }) => key === [name, rank, ranks, epoch, resumeAfter].join(' '))!.batches
      const lines = await checksOf(loaderSuite({ loader, ranks: 2, epochs: 2, resumeAfter: 5, ...special[name] }))
      alarms[name] = lines
        .filter((line) => !/ (passed|skipped)$/.test(line))
        .map((line) => [...new Set(line.split(' '))].join(' '))
    }
    expect(alarms).toEqual({
      sampler: [],
      dropLast: [],
      noSetEpoch: ['order failed same-order'],
      ownSeed: [
        'shares failed repeated-sequence sequence-missing',
        'documents failed sequence-missing repeated-sequence',
      ],
      accelerate: [],
      stream: [],
      oddFiles: [],
      // The manual of datasets says so: the rows in a shuffle buffer are lost on resuming.
      buffered: ['resume failed resume-mismatch'],
      filtered: ['steps failed uneven-ranks'],
    })
  })

  test('a StatefulDataLoader with workers resumes in a new process', async () => {
    const code = `
import torch
from torchdata.stateful_dataloader import StatefulDataLoader
class Rows(torch.utils.data.IterableDataset):
    def __iter__(self): return iter(range(torch.utils.data.get_worker_info().id, 14, 2))
def make(): return StatefulDataLoader(Rows(), batch_size=2, num_workers=2, drop_last=True)
`
    const entries = await entriesOf(
      pythonLoader(`${folderWith({ 'data.py': code })}/data.py:make`, { python, resumeAfter: 3 }),
    )
    expect(entries.map(({ value }) => Array.from((value as { data: BigInt64Array }).data, Number))).toEqual([
      [5, 7],
      [8, 10],
      [9, 11],
    ])
    expect(entries[0]!.loader).toEqual({ dropsLast: true, streams: 2 })
  })
})
