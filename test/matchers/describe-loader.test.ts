import { describe, expect, test } from 'vitest'
import { batches, defineCheck } from 'vitest-llm-data'
import { describeLoader } from 'vitest-llm-data/presets'
import { formatReport } from '../../dist/src/report/text.js'
import { loaderSuite } from '../../dist/src/suites/loader.js'
import { failure, shuffled } from '../support/index.ts'
import { checksOf, runSuite } from '../support/run-suite.ts'

const EOS = 1
const times = (count, make) => Array.from({ length: count }, (_, i) => make(i))
const groups = (items, size) => times(Math.ceil(items.length / size), (i) => items.slice(i * size, (i + 1) * size))

const ROWS = times(101, (i) => times(16, (j) => 100 + i * 16 + j))
const DOCUMENTS = times(150, (i) => [...times(10 + ((i * 37) % 90), (j) => 100 + i * 100 + j), EOS])
const stacked = (rows, size = 4) => groups(rows, size).map((input_ids) => ({ input_ids }))
const windows = (documents) => groups(documents.flat(), 64).filter(({ length }) => length === 64)
/** As DistributedSampler deals: filled up from the start. */
const dealt = (rows, { rank, ranks }) =>
  times(Math.ceil(rows.length / ranks), (i) => rows[(i * ranks + rank) % rows.length])

const loaderOf =
  (order, size?) =>
  ({ resumeAfter, ...call }) =>
    stacked(dealt(order(call), call), size).slice(resumeAfter)
const sound = loaderOf(({ epoch }) => shuffled(ROWS, epoch))
const suiteOf = (loader, options = {}) => loaderSuite({ loader, ranks: 2, epochs: 2, ...options })

/** The checks that failed or warned. */
async function alarmsOf(loader, options?) {
  return (await checksOf(suiteOf(loader, options))).filter((line) => !/ (passed|skipped)$/.test(line))
}

async function messagesOf(loader, options?) {
  const reports = (await runSuite(suiteOf(loader, options))).flatMap((check) => check.reports)
  return reports.flatMap((report) => (report.pass ? [] : formatReport(report, 'describeLoader()'))).join('\n\n')
}

describeLoader({ loader: sound, ranks: 2, epochs: 2, resumeAfter: 5, print: false })

test('each rank and epoch is read once, from a promise, a generator or a handle', async () => {
  const calls: string[] = []
  const loader = async (call) => {
    calls.push(Object.values(call).join())
    return call.rank === 0 ? sound(call).values() : batches(sound(call))
  }
  expect(await checksOf(suiteOf(loader, { resumeAfter: 5 }))).toEqual(
    ['shares', 'steps', 'documents', 'order', 'resume'].map((name) => `${name} passed`),
  )
  expect(calls.join(' ')).toBe('0,2,0, 1,2,0, 0,2,1, 1,2,1, 0,1,0 0,2,0,5 1,2,0,5 0,2,1,5 1,2,1,5')
})

test('what does not apply is skipped, and says why', async () => {
  expect(await checksOf(suiteOf(sound, { ranks: 1, shuffled: false }))).toEqual([
    'shares skipped',
    'steps skipped',
    'documents passed',
    'order skipped',
    'resume skipped',
  ])
  expect(await failure(checksOf(suiteOf(sound, { epochs: 1, checks: { order: {} } })))).toContain('give epochs: 2')
})

describe('sound loaders are quiet', () => {
  const padded = (documents, pad) =>
    groups(documents, 4).map((some) => {
      const width = Math.max(...some.map(({ length }) => length))
      return { input_ids: some.map((ids) => [...ids, ...Array(width - ids.length).fill(pad)]) }
    })
  const packed = (documents, size) =>
    groups(documents, size).map((some) => ({
      input_ids: [some.flat()],
      position_ids: [some.flatMap((ids) => [...ids.keys()])],
    }))
  const masked = (ids, at) => ({ input_ids: ids.with(at, 3), labels: ids.map((id, i) => (i === at ? id : -100)) })
  const pair = (ids) => ({ prompt_ids: ids.slice(0, 4), chosen_ids: ids.slice(4), rejected_ids: [5, 6] })
  const own = (items, call) => dealt(shuffled(items, call.epoch), call)

  test.each<[string, unknown, object?]>([
    ['a dropped last batch', loaderOf(({ epoch, ranks }) => shuffled(ROWS, epoch).slice(101 % (4 * ranks)))],
    ['duplicates in the data', loaderOf(({ epoch }) => shuffled([...ROWS, ...ROWS, ...ROWS.slice(70)], epoch))],
    ['a function that ignores ranks', (call) => sound({ ...call, ranks: 2 })],
    ['one that refuses another number', (call) => sound(call.ranks === 2 ? call : null)],
    ['padding that nothing marks', (call) => padded(own(DOCUMENTS, call), 7)],
    ['packing that differs by epoch', (call) => packed(own(DOCUMENTS, call), 4 + call.epoch)],
    ['windows', loaderOf(({ epoch }) => windows(shuffled(DOCUMENTS, epoch)))],
    [
      'shuffled windows, with EOS known',
      loaderOf(({ epoch }) => shuffled(windows(shuffled(DOCUMENTS, epoch)), 5)),
      { eosId: EOS },
    ],
    ['windows that each rank cuts', (call) => stacked(windows(own(DOCUMENTS, call))), { checks: { steps: false } }],
    ['other masks in each epoch', (call) => own(ROWS, call).map((ids) => masked(ids, 3 + call.epoch))],
    ['pairs', (call) => own(ROWS, call).map(pair)],
    ['an order that is meant to stay', loaderOf(() => ROWS), { shuffled: false }],
    [
      'one row, nearly every time',
      loaderOf(({ epoch }) => shuffled([...times(200, () => ROWS[0]), ...ROWS.slice(0, 8)], epoch)),
    ],
  ])('%s', async (_, loader, options) => {
    expect(await alarmsOf(loader, options)).toEqual([])
  })

  test('a tiny loader does not fail by chance', async () => {
    const lines = await checksOf(suiteOf(loaderOf(() => ROWS.slice(0, 6))))
    expect(lines).toEqual(['shares passed', 'steps passed', 'documents passed', 'order skipped', 'resume skipped'])
  })
})

describe('faults are found', () => {
  const oneEpoch = { epochs: 1 }
  test.each<[string, unknown, object, string[]]>([
    ['no split', ({ epoch }) => stacked(shuffled(ROWS, epoch)), oneEpoch, ['shares failed repeated-sequence']],
    [
      'two rows that no rank gets',
      loaderOf(({ ranks }) => ROWS.slice(0, ranks === 1 ? 100 : 98)),
      oneEpoch,
      ['shares failed sequence-missing'],
    ],
    [
      'a seed for each rank, where ranks is ignored',
      ({ rank }) => stacked(dealt(shuffled(ROWS, rank), { rank, ranks: 2 })),
      oneEpoch,
      ['shares failed repeated-sequence'],
    ],
    [
      'a seed for each rank, in windows',
      loaderOf(({ rank }) => windows(shuffled(DOCUMENTS, rank))),
      oneEpoch,
      ['shares failed repeated-sequence sequence-missing'],
    ],
    [
      'workers that each read all',
      (call) => sound(call).flatMap((batch) => [batch, batch]),
      oneEpoch,
      ['shares failed repeated-sequence'],
    ],
    [
      'other documents in each epoch',
      loaderOf(({ epoch }) => windows(shuffled(DOCUMENTS, epoch).slice(30))),
      { ranks: 1 },
      ['documents failed sequence-missing sequence-missing'],
    ],
    [
      'one rank that never shuffles',
      ({ rank, epoch, ranks }) => stacked(shuffled(dealt(ROWS, { rank, ranks }), rank * epoch)),
      {},
      ['order failed same-order'],
    ],
    [
      'an order that comes back',
      loaderOf(({ epoch }) => shuffled(ROWS, epoch % 2)),
      { epochs: 3 },
      ['order failed same-order'],
    ],
    [
      'batches that stay whole, as a warning',
      ({ epoch }) => shuffled(stacked(ROWS), epoch),
      { ranks: 1 },
      ['order passed same-order'],
    ],
    [
      'duplicates or overlap, as a warning',
      ({ rank }) => stacked(ROWS.slice(rank * 46, rank * 46 + 55)),
      oneEpoch,
      ['shares passed repeated-sequence'],
    ],
    ['a rank without data', ({ rank }) => (rank === 0 ? stacked(ROWS) : []), oneEpoch, ['steps failed uneven-ranks']],
  ])('%s', async (_, loader, options, alarms) => {
    expect(await alarmsOf(loader, options)).toEqual(alarms)
  })

  test.each([
    [(all) => all, 'starts its epoch again'],
    [(all) => all.slice(4), 'goes on at another batch'],
    [(all) => all.slice(5, -1), 'ends at another batch'],
    [() => [], 'ends at another batch'],
    [(all) => all.slice(5).reverse(), 'gives other batches'],
  ])('a resumed run %#', async (rest, words) => {
    const loader = ({ resumeAfter }) => (resumeAfter ? rest(stacked(ROWS)) : stacked(ROWS))
    expect(await messagesOf(loader, { ranks: 1, epochs: 1, resumeAfter: 5 })).toContain(words)
  })

  test('each message has its place, cause and fix', async () => {
    const loader = ({ rank, ranks }) =>
      stacked(ranks === 1 ? ROWS : rank === 0 ? ROWS.slice(0, 50) : ROWS.slice(40, 70))
    expect(await messagesOf(loader, { epochs: 1, resumeAfter: 5 })).toMatchInlineSnapshot(`
      "describeLoader()

      Expected: each sequence on one rank, but for the few that even them out
      Measured: 10 sequences repeated, and 31 sequences seen to be lost
      Read:     80 sequences in 21 batches from 1 epoch on 2 ranks

      error repeated-sequence: 10 sequences that the ranks of epoch 0 get more often than one rank alone
        at batch 0, row 0: rank 1, epoch 0
        at batch 0, row 1: rank 1, epoch 0
        at batch 0, row 2: rank 1, epoch 0
        and 7 more
        Cause: The data is not split by rank, or each rank shuffles with its own seed before the split.
        Fix:   Use DistributedSampler or split_dataset_by_node, with one seed on all ranks.

      error sequence-missing: 31 sequences that no rank gets in epoch 0
        at batch 17, row 2: one rank alone, epoch 0
        at batch 17, row 3: one rank alone, epoch 0
        at batch 18, row 0: one rank alone, epoch 0
        and 28 more
        Cause: The data is split twice, files that do not divide among the ranks are left out, or each rank shuffles with its own seed.
        Fix:   Split once, by the true number of ranks, with one seed on all of them.

      describeLoader()

      Expected: as many steps on every rank
      Measured: 8 to 13 steps in an epoch
      Read:     80 sequences in 21 batches from 1 epoch on 2 ranks

      error uneven-ranks: in epoch 0, rank 0 takes 13 steps and rank 1 takes 8
        at batch 8: rank 0, epoch 0, after rank 1 has ended
        Cause: The data is split by files of unequal size, or filtered or packed after the split. The ranks that go on wait for the others until the run times out.
        Fix:   Filter and pack before the split, or stop all ranks at the shortest. If your trainer uses DDP's join(), set allow: ['uneven-ranks'].

      describeLoader()

      Expected: the batches that follow the first 5 of an unbroken run
      Measured: 2 of 2 resumed runs with others
      Read:     80 sequences in 21 batches from 1 epoch on 2 ranks

      error resume-mismatch: the loader starts its epoch again, in 2 of 2 resumed runs
        at batch 5: rank 0, epoch 0: this is batch 0 of the unbroken run
        at batch 5: rank 1, epoch 0: this is batch 0 of the unbroken run
        Cause: The loader's position is not saved, or not restored. Or the function ignores resumeAfter.
        Fix:   Save its state_dict() with each checkpoint, and call load_state_dict before the first batch."
    `)
    expect(
      await messagesOf(
        loaderOf(({ epoch }) => ROWS.slice(0, 101 - 10 * epoch)),
        { ranks: 1 },
      ),
    ).toMatchInlineSnapshot(`
      "describeLoader()

      Expected: the same documents in each epoch, but for a last batch
      Measured: 10 sequences lost or repeated
      Read:     192 sequences in 49 batches from 2 epochs on 1 rank

      error sequence-missing: 10 sequences of epoch 0 that epoch 1 lacks
        at batch 22, row 3: epoch 0
        at batch 23, row 0: epoch 0
        at batch 23, row 1: epoch 0
        and 7 more
        Cause: The loader draws with replacement or at random places, each rank shuffles with its own seed, or an epoch stops early.
        Fix:   Shuffle one list of all documents, with a seed that is the same on all ranks. If each epoch is meant to be another sample, set checks: { documents: false }.

      describeLoader()

      Expected: a new order in each epoch
      Measured: 1 of 2 epochs in the order of an earlier one
      Read:     192 sequences in 49 batches from 2 epochs on 1 rank

      error same-order: epoch 1 has the order of epoch 0
        at batch 0: epoch 1
        Cause: set_epoch is not called, the seed does not depend on the epoch, or nothing is shuffled.
        Fix:   Call set_epoch(epoch) on the sampler or the dataset before each epoch. If the order is meant to stay, set shuffled: false."
    `)
  })
})

test('an endless loader is refused once, and a part of it is judged as a part', async () => {
  let starts = 0
  function* endless({ rank, epoch, resumeAfter = 0 }) {
    starts++
    for (let i = resumeAfter; ; i++) yield { input_ids: [[2 + rank, 10 + epoch, 100 + i]] }
  }
  expect(await failure(checksOf(suiteOf(endless, { batches: 50 })))).toMatch(
    /^The loader has not ended after 50 batches\.\nFix: .*\.take\(n\).*\nIt was read for rank 0, epoch 0\.$/,
  )
  expect(starts).toBe(1)
  const checks = await runSuite(suiteOf((call) => batches(endless(call)).take(20), { resumeAfter: 5 }))
  expect(checks.map(({ state }) => state)).toEqual(['passed', 'skipped', 'skipped', 'passed', 'passed'])
  expect(checks[0]!.reports[0]!.notes[0]).toContain('was not judged: only a part of it was read')
})

test("a user's own check visits each rank", async () => {
  const also = [
    defineCheck({
      name: 'full',
      faults: { short: { cause: 'a', fix: 'b' } },
      visit(batch: { input_ids: number[][] }, flag) {
        if (batch.input_ids.length < 4) flag('short')
      },
    }),
  ]
  expect(await alarmsOf(sound, { also })).toEqual(['also failed short short'])
})

test.each([
  [() => [], {}, 'the loader gave no token in epoch 0'],
  [() => undefined, {}, 'describeLoader, for rank 0, epoch 0: expected a batch'],
  [() => JSON.parse(''), {}, 'For rank 0, epoch 0, the loader function threw'],
  [() => [{ src: [1] }], {}, 'No field of this batch holds token ids'],
  [sound, { resumeAfter: 13 }, 'rank 0, epoch 0 has 13 batches, and resumeAfter is 13'],
  [[], {}, 'loader must be a function of { rank, ranks, epoch, resumeAfter }'],
  [sound, { ranks: 0 }, 'ranks must be a whole number from 1'],
  [sound, { ranks: 1, epochs: 1 }, 'there is nothing to compare'],
])('misuse and no data throw: %#', async (loader, options, message) => {
  expect(await failure(() => checksOf(suiteOf(loader, options)))).toContain(message)
})
