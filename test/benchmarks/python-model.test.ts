import { readFileSync } from 'node:fs'
import { setTimeout as sleep } from 'node:timers/promises'
import { afterAll, beforeAll, describe, expect, test, vi } from 'vitest'
import { benchmarkBatches, pythonLoader, pythonModel } from 'vitest-llm-data'
import { benchmarkSuite } from '../../dist/src/suites/batch-benchmarks.js'
import { chatSuite } from '../../dist/src/suites/chat.js'
import { loaderSuite } from '../../dist/src/suites/loader.js'
import { preferenceSuite } from '../../dist/src/suites/preference.js'
import { pretrainingSuite } from '../../dist/src/suites/pretraining.js'
import { torchParts } from '../../dist/src/benchmarks/pytorch/model.js'
import { errorCodesOf, failure, fileWith, has, lastReport, PYTHON, SAMPLE } from '../support/index.ts'
import { documentsOf, packed } from '../support/model-batches.ts'
import { preloadedPython } from '../support/preloaded.ts'
import { checksOf } from '../support/run-suite.ts'

const ROWS = documentsOf([33, 33, 33])
const PAIR = [ROWS.map((ids) => ids.slice(0, -1)), ROWS.map((ids) => ids.slice(1))]
const quick = { batches: 2, warmup: 0, batchSizes: [2], sequenceLengths: [16] }

let server
beforeAll(async () => {
  if (has.slow) server = await preloadedPython('torch._dynamo')
})
afterAll(() => server?.stop())

const load = (name, args = {}, options = {}) =>
  pythonModel(`test/python/modules.py:${name}`, { python: server.python, args, ...options })
const linesOf = (log) => readFileSync(log, 'utf8').trim().split('\n')
const withoutVersion = (message) => message.replace(/torch [\d.]+/, 'torch <version>')

test.each([
  ['model', {}, 'name a file and a function in it'],
  ['a.py:make', { device: 'gpu' }, "'auto', 'cpu', 'cuda'"],
  ['a.py:make', { devices: 'cpu' }, 'Did you mean'],
  ['missing.py:make', {}, 'missing.py: There is no such file'],
])('pythonModel refuses %s with %j', async (target, options, message) => {
  expect(await failure(pythonModel(target, options as never))).toContain(message)
})

test('a subject that is no model throws, also under not', async () => {
  expect(await failure(expect(PAIR as never).not.toTrainSoundlyOn(PAIR))).toContain(
    'expected a model from pythonModel()',
  )
  expect(await failure(expect(Promise.resolve() as never).toTrainSoundlyOn(PAIR))).toContain('is an await missing?')
})

describe.skipIf(!has.slow)('loading', () => {
  test('a model names its device, with an interpreter that is started anew', async () => {
    const model = await load('Small', {}, { python: PYTHON, env: { CUDA_VISIBLE_DEVICES: '' } })
    expect(model).toEqual({ name: 'test/python/modules.py:Small', device: 'cpu', runtime: 'torch' })
  })

  test.each([
    ['Small', {}, { device: 'cuda:99' }, /device that was asked for is not available. torch .* finds/],
    ['Large', {}, {}, /does not exist.\nFix: That file defines: Small/],
    ['Small', { layers: 2 }, {}, /raised TypeError at its start[^]*Its keywords are given as/],
    ['returning', { what: 'text' }, {}, /gave no model, but a value of the type str/],
    ['returning', { what: 'unknown key' }, {}, /dict of model, criterion/],
    ['returning', { what: 'criterion' }, {}, /does not say how your loop shifts/],
    ['returning', { what: 'unknown parameters' }, {}, /a function of \(a, b, c\)/],
  ])('%s with %j and %j is refused', async (name, args, options, message) => {
    expect(await failure(load(name, args, options))).toMatch(message)
  })

  test('an abort ends a step that would never end', async () => {
    const stop = new AbortController()
    const stepper = torchParts('test', await load('stuck')).load('train', stop.signal)
    setTimeout(() => stop.abort(new Error('Timed out.')), 500)
    expect(await failure(stepper.prepare({ batchSize: 1, sequenceLength: 8 }))).toBe('Timed out.')
  })
})

describe.skipIf(!has.slow)('probes of a module in plain torch', () => {
  test.for([
    ['Small', {}],
    ['Small', { zero: true }],
    ['Small', { noisy: 0.001 }],
    ['compiled', {}],
    ['WithExperts', {}],
    ['WithFourier', {}],
  ])('%s with %j passes', async ([name, args], { task }) => {
    await expect(await load(name, args)).toTrainSoundlyOn([PAIR], { strict: true })
    expect(lastReport(task).metrics.probes).toEqual(['rows', 'future', 'loss'])
    expect(lastReport(task).metrics.noise > 0).toBe('noisy' in args)
  })

  test.for([
    ['Small', { causal: false }, 'sees-the-future'],
    ['Small', { causal: false, zero: true }, 'sees-the-future'],
    ['Small', { causal: false, noisy: 0.001 }, 'sees-the-future'],
    ['compiled', { causal: false }, 'sees-the-future'],
    ['FedItsTargets', {}, 'sees-the-future'],
    ['Small', { causal: false, batch_first: false }, 'attention-leak'],
    ['WithStep', {}, 'loss-mismatch'],
  ])('%s with %j fails', async ([name, args, code], { task }) => {
    await expect(await load(name, args)).not.toTrainSoundlyOn([PAIR])
    expect(errorCodesOf(task)).toEqual([code])
  })

  test.each([
    ['Small', { noisy: 1 }, /Two runs of this batch differ by .*, which would hide a leak/],
    ['Small', { deaf: true }, /leave the model's output as it is/],
    ['masking_with_infinity', {}, /^batch 0, row 0, position 0: The model's output for a real token is NaN/],
    ['returning', { what: 'no loss' }, /neither returns a loss nor calls backward/],
    ['returning', { what: 'rearranging' }, /feeds its module other ids than the batch has/],
  ])('%s with %j cannot be judged, which throws', async (name, args, message) => {
    expect(await failure(expect(await load(name, args)).not.toTrainSoundlyOn({ x: PAIR[0], y: PAIR[1] }))).toMatch(
      message,
    )
  })

  test('so do batches that are ragged, not collated, or hold nothing', async () => {
    const model = await load('Small')
    expect(await failure(expect(model).toTrainSoundlyOn({ x: documentsOf([5, 9]) }))).toContain(
      'no matrix of rows of one length',
    )
    expect(await failure(expect(model).toTrainSoundlyOn({ x: [[5], [6]] }))).toContain('has two real tokens')
    expect(await failure(expect(model).toTrainSoundlyOn({ x: ROWS[0], seq_lengths: [30, 3] }))).toContain(
      'pass the collator',
    )
    expect(await failure(expect(model).toTrainSoundlyOn([]))).toContain('nothing to check')
  })

  test('a module without a loss is a warning, unless the loss is not to be judged', async ({ task }) => {
    const model = await load('Small', { has_loss: false })
    await expect(model).toTrainSoundlyOn([PAIR])
    expect(lastReport(task).findings).toMatchObject([{ code: 'loss-mismatch', severity: 'warning' }])
    await expect(model).toTrainSoundlyOn([PAIR], { loss: false, strict: true })
  })

  test('documents that only EOS ends are probed if that is asked for', async ({ task }) => {
    const [model, ids] = [await load('Small'), documentsOf([20, 21]).flat()]
    const given = { x: [ids.slice(0, -1)], y: [ids.slice(1)] }
    await expect(model).toTrainSoundlyOn(given, { eosId: 2 })
    await expect(model).not.toTrainSoundlyOn(given, { eosId: 2, eosEndsDocument: true })
    expect(lastReport(task).findings).toMatchObject([
      { code: 'attention-leak', cases: [{ location: { position: 20 } }] },
    ])
  })

  test('a later batch of another kind is probed too, and the message names each row', async () => {
    const plain = { x: PAIR[0], y: PAIR[1] }
    const { input_ids: x, position_ids } = packed(documentsOf([12, 20]))
    const leaking = { x, position_ids, y: x.map((ids) => [...ids.slice(2), 1, 1]) }
    const given = [plain, plain, plain, plain, plain, leaking]
    expect(withoutVersion(await failure(expect(await load('Small')).toTrainSoundlyOn(given)))).toMatchInlineSnapshot(`
      "expect(model).toTrainSoundlyOn(batches)

      Expected: outputs that only the earlier tokens of their own document move, and the cross-entropy of the labels as the loss
      Measured: 1 of 10 rows misread (tried: other rows, packed documents, later tokens, the loss)
      Read:     10 rows in 4 batches from an array, chosen from 6; test/python/modules.py:Small on cpu, in float32 (torch <version>)

      error attention-leak: 1 row in which a packed document sees the one before it
        at batch 5, row 0, position 12: a change in the document at 0 to 11 moves the output here by 0.41
          x: … 37 487 2 [1] 166 281 383 148 …
        Cause: The model takes no notice of where the batch says that documents start.
        Fix:   Build a block-diagonal attention mask from that field, or give the lengths to a kernel that takes them.

      error loss-mismatch: 1 row trained to predict the token after next
        at batch 5, row 0, position 0: the loss has another target at 31 of its positions
          x:        [1] 442 415 228 231 …
          expected: id 442
          trained:  id 415
        Cause: The labels are shifted a second time: by the loader and the model, or by the model and the loop.
        Fix:   Shift once. transformers shifts labels itself, and takes shifted ones as shift_labels.
               If your loop computes the loss itself, return that function beside the module."
    `)
  })
})

describe.skipIf(!has.slow)('loops', () => {
  const loop = (name, args = {}) => pythonModel(`test/python/loops.py:${name}`, { python: server.python, args })
  const summariesOf = (task) => lastReport(task).findings.map(({ severity, summary }) => `${severity}: ${summary}`)

  test.for(['loss_alone', 'tied', 'loss_of_each_token', 'wrapped', 'chunked', 'checkpointed', 'backward_by_chunk'])(
    '%s passes, and not with a second shift',
    async (name, { task }) => {
      await expect(await loop(name, { shift: 0 })).toTrainSoundlyOn([PAIR], { strict: true })
      expect(lastReport(task).metrics.probes).toEqual(['rows', 'future', 'loss'])
      await expect(await loop(name, { shift: 1 })).not.toTrainSoundlyOn([PAIR])
      expect(summariesOf(task)).toEqual(['error: 3 rows trained to predict the token after next'])
    },
  )

  test('a loss that is cut off from the weights fails, and one with a further head only warns', async ({ task }) => {
    await expect(await loop('detached')).not.toTrainSoundlyOn([PAIR])
    expect(summariesOf(task)).toEqual(['error: 3 rows whose loss trains no weight'])
    await expect(await loop('with_further_head')).toTrainSoundlyOn([PAIR])
    expect(summariesOf(task)).toEqual(['warning: 3 rows whose loss has a large term beside the cross-entropy'])
  })

  test('a completion_mask without labels is no sign of pairs', async ({ task }) => {
    const given = { input_ids: ROWS, completion_mask: ROWS.map((ids) => ids.map((_, i) => Number(i > 9))) }
    await expect(await loop('on_completions', { shift: 0 })).toTrainSoundlyOn(given, { strict: true })
    await expect(await loop('on_completions', { shift: -1 })).not.toTrainSoundlyOn(given)
    expect(errorCodesOf(task)).toEqual(['loss-mismatch'])
  })

  test('a tuple stays a tuple, and an encoder may see ahead', async ({ task }) => {
    const columns = ['input_ids', 'attention_mask', 'labels']
    const loader = pythonLoader('test/python/loops.py:three_parts', { python: server.python, columns })
    await expect(await loop('of_three_parts')).toTrainSoundlyOn(loader, { strict: true })
    await expect(await loop('translating')).toTrainSoundlyOn({ input_ids: ROWS, labels: documentsOf([9, 9, 9], 2) })
    expect(lastReport(task).metrics.probes).toEqual(['rows', 'future', 'loss'])
  })

  test('an optimizer that the function leaves alone is stepped, and products outside layers have a precision', async () => {
    const log = fileWith('log', '')
    await benchmarkBatches(await loop('leaving_the_update', { log }), quick)
    expect(linesOf(log)).toEqual(['update', 'update'])
    expect((await benchmarkBatches(await loop('tied_under_autocast'), quick)).metrics.precision).toBe('bfloat16')
  })
})

describe.skipIf(!has.slow)('timing', () => {
  test('a step is forward, backward and the optimizer, and a forward pass is only that', async () => {
    const partsOf = async (options, args = {}) => {
      const log = fileWith('log', '')
      const report = await benchmarkBatches(await load('counting', { log, ...args }), { ...quick, ...options })
      // The first pass finds out how to call it.
      return [report.tables[0]!.title, ...linesOf(log).slice(1)]
    }
    const step = ['forward', 'backward', 'optimizer']
    expect(await partsOf({})).toEqual(['Training step on cpu, in float32', ...step, ...step])
    expect(await partsOf({ mode: 'forward' }, { frozen: true })).toEqual([
      'Forward pass on cpu, in float32',
      'forward',
      'forward',
    ])
    expect(await failure(partsOf({}, { frozen: true }))).toContain('has no weight to train')
  })

  test("the figures are those of Python's clock, without the warm-up", async () => {
    const model = await load('recording', { log: fileWith('log', '') })
    const { metrics } = await benchmarkBatches(model, { batchSizes: [4], sequenceLengths: [10], batches: 5 })
    const near = (value) => expect.closeTo(value, 3)
    expect(metrics.rows).toMatchObject([
      { passes: 5, p99Ms: near(50), tokensPerSecond: near(800), marginOfError: near(0) },
    ])
  })

  test.each([{}, { dies: true }])(
    'a size that runs out of memory is a row, and the sweep goes on: %j',
    async (args) => {
      const sizes = { ...quick, batchSizes: [1, 3, 200, 400], sequenceLengths: [4, 8] }
      const { rows } = (await benchmarkBatches(await load('greedy', args, 'dies' in args && { python: PYTHON }), sizes))
        .metrics
      expect(rows.map(({ outcome }) => outcome).join(' ')).toBe(
        'timed timed out-of-memory not-tried timed timed not-tried not-tried',
      )
      // Each row takes 100 MB.
      expect((rows[5].peakBytes - rows[4].peakBytes) / 1e8).toBeCloseTo(2, 0)
    },
  )

  test('made-up batches take the form that the code wants, or are its own', async () => {
    expect((await benchmarkBatches(await load('WithStep'), quick)).pass).toBe(true)
    expect((await benchmarkBatches(await load('Small', { has_loss: false }), quick)).notes.at(-1)).toContain(
      'gives no loss',
    )
    expect(await failure(benchmarkBatches(await load('needing_pixels'), quick))).toMatch(
      /raised KeyError on cpu at 2 × 16 tokens[^]*'pixels'[^]*\nFix: .*a function of \(rows, length\)/,
    )
    expect((await benchmarkBatches(await load('needing_pixels', { makes_them: true }), quick)).pass).toBe(true)
  })

  test('under autocast, the precision is not that of the weights', async () => {
    const { metrics, notes } = await benchmarkBatches(await load('under_autocast'), quick)
    expect([metrics.precision, notes.at(-1)]).toEqual(['bfloat16', 'The weights are float32.'])
  })

  test("beside a loader it takes one of that loader's batches, and says what waiting and padding leave", async ({
    task,
  }) => {
    const log = fileWith('log', '')
    const loader = pythonLoader('test/python/modules.py:slow_batches', { python: server.python })
    await expect(loader).not.toKeepUpWith(await load('recording', { log }))
    expect(errorCodesOf(task)).toEqual(['too-slow'])
    expect(linesOf(log).at(-1)).toBe('cpu 2 8 input_ids attention_mask targets source')
    // 16 tokens, 12 of them real, come every 200 ms, and take 50.
    expect(lastReport(task).metrics).toMatchObject({
      waitShare: expect.closeTo(0.75),
      realTokensPerSecond: expect.closeTo(60),
    })
  })
})

describe.skipIf(!has.slow)('presets', () => {
  const tokenizer = `${SAMPLE}/tokenizer`
  // The made-up ids are not the rows' own, so checks that would throw for that are left out.
  const modelOf = async (suite) =>
    (await checksOf({ ...suite, checks: suite.checks.filter(({ title }) => /^(model|shape)/.test(title)) })).at(-1)
  async function* slowly() {
    for (let i = 0; i < 3; i++) yield sleep(i && 20, PAIR)
  }

  test('the benchmarks take a target, and probe the model too', async () => {
    vi.stubEnv('VIRTUAL_ENV', '.venv')
    const suite = benchmarkSuite({
      model: 'test/python/modules.py:WithStep',
      device: 'cpu',
      loader: slowly,
      checks: { throughput: quick, keepsUp: { allow: ['too-slow'] } },
    })
    expect(await checksOf(suite)).toEqual(['throughput passed', 'keepsUp passed', 'model failed loss-mismatch'])
  })

  test.each([
    [true, 'model passed'],
    [false, 'model failed sees-the-future'],
  ])('each preset that takes a loader takes a model: causal is %s', async (causal, verdict) => {
    const model = await load('Small', { causal })
    const messages = [
      { role: 'user', content: 'Is it raining?' },
      { role: 'assistant', content: 'No.' },
    ]
    const pairs = [{ prompt: 'Is it raining?', chosen: ' No.', rejected: ' Yes.' }]
    const fromPython = pythonLoader('test/python/modules.py:slow_batches', { python: server.python })
    expect(await modelOf(chatSuite({ data: [{ messages }], tokenizer, loader: [PAIR], model }))).toBe(verdict)
    expect(await modelOf(preferenceSuite({ data: pairs, tokenizer, loader: slowly, model }))).toBe(verdict)
    expect(await modelOf(pretrainingSuite({ tokenizer, loader: slowly(), model, checks: { throughput: false } }))).toBe(
      verdict,
    )
    expect(await modelOf(pretrainingSuite({ tokenizer, loader: fromPython, model }))).toContain(verdict)
    expect(await modelOf(loaderSuite({ loader: slowly, epochs: 2, model }))).toBe(verdict)
  })
})

test.each([
  [chatSuite, { data: [], model: 'a.py:make' }, 'a model needs the option loader'],
  [pretrainingSuite, { tokenizer: 'a', corpus: 'b', model: 'a.py:make' }, 'a model needs the option loader'],
  [pretrainingSuite, { tokenizer: 'a', loader: [], model: 'model.onnx' }, 'a model from pythonModel()'],
])('misuse of a preset throws: %#', (suite, options, message) => {
  expect(() => suite(options as never)).toThrow(message)
})
