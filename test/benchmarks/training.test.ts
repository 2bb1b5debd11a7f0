import { afterAll, beforeAll, describe, expect, test } from 'vitest'
import { batches, benchmarkBatches, pythonLoader, pythonModel } from 'vitest-llm-data'
import { collect, DATA, fileWith, has, lastReport } from '../support/index.ts'
import { documentsOf, packed, padded, shiftedLeft, withOnes } from '../support/model-batches.ts'
import { preloadedPython } from '../support/preloaded.ts'
import { trainerSetups } from '../support/trainer-setups.ts'

const DOCUMENTS = documentsOf([40, 25, 31, 12])
const RIGHT = padded(DOCUMENTS)
const LEFT = padded(DOCUMENTS, { side: 'left' })
const PACKED = packed(DOCUMENTS.slice(0, 3), documentsOf([50, 46], 2))
const SMOLLM = `${DATA}/tokenizers/smollm2`

let server
beforeAll(async () => {
  if (has.slow) server = await preloadedPython('trl.trainer.sft_trainer', 'transformers.models.llama.modeling_llama')
})
afterAll(() => server?.stop())

const load = (args = {}, name = 'make') => pythonModel(`test/python/models.py:${name}`, { python: server.python, args })

/** Each finding as its code, its words and its rows. A warning is marked. */
async function judge(task, model, given, options = {}) {
  await expect(await model)
    .toTrainSoundlyOn(given, options)
    .catch((error) => {
      if (!task.meta.llmData?.length) throw error
    })
  const { findings } = task.meta.llmData.pop()
  return findings.map(({ code, summary, severity }) => `${severity === 'warning' ? 'warning ' : ''}${code}: ${summary}`)
}

const LEAK = /^attention-leak: 2 rows in which a packed document sees/
const FUTURE = /^sees-the-future: 4 rows/
const PADDING = /^padding-changes-output: 3 rows whose real tokens see/
const TWICE = /^loss-mismatch: 4 rows trained to predict the token after next/

describe.skipIf(!has.slow).each([
  ['eager', 'float32'],
  ['sdpa', 'float32'],
  ['sdpa', 'bfloat16'],
])('a tiny Llama under %s attention, in %s', (attention, dtype) => {
  const base = { attention, dtype, attention_dropout: 0.1 }

  test('passes on padded and packed batches, with no noise', async ({ task }) => {
    await expect(await load(base)).toTrainSoundlyOn([RIGHT, LEFT, PACKED], { strict: true })
    expect(lastReport(task).metrics).toEqual({
      rows: 10,
      faultyRows: 0,
      batches: 3,
      probes: ['rows', 'documents', 'future', 'padding', 'loss'],
      noise: 0,
      device: 'cpu',
      precision: dtype,
    })
  })

  test.for([
    ['a mask of ones on packed rows', {}, withOnes(PACKED), LEAK],
    ['a loop that leaves the cache on', { loss: 'with_cache' }, PACKED, LEAK],
    ['is_causal turned off', { is_causal: false }, RIGHT, FUTURE],
    ['a loop that drops the mask', { loss: 'without_mask' }, LEFT, PADDING],
    ['labels that the loader has shifted', {}, { ...RIGHT, labels: shiftedLeft(RIGHT.labels) }, TWICE],
    ['a loop that shifts again', { loss: 'shifting_again' }, RIGHT, TWICE],
  ])('fails for %s', async ([, args, batch, found], { task }) => {
    expect(await judge(task, load({ ...base, ...args }), batch)).toEqual([expect.stringMatching(found)])
  })
})

describe.skipIf(!has.slow)('losses', () => {
  test.for([
    'own',
    'summed',
    'smoothed',
    'with_z_loss',
    'by_rows',
    'under_autocast',
    'accumulating_step',
    'cutting_inputs',
    'masking_by_id',
    'fused',
    'with_copied_logits',
    'with_square_mask',
  ])('%s is sound', async (loss, { task }) => {
    expect(await judge(task, load({ loss }), [RIGHT, LEFT])).toEqual([])
  })

  test.for([
    ['unshifted', /^loss-mismatch: 4 rows trained to copy the input/],
    ['fused_shifting_again', TWICE],
    ['fused_on_other_rows', /^loss-mismatch: 4 rows trained on other targets/],
    ['ignoring_eos', /^loss-mismatch: 4 rows with a label that the loss ignores/],
    ['ignoring_zero', /^loss-mismatch: 4 rows with a label that the loss takes for a token that does not exist/],
    ['clamping', /^loss-mismatch: 4 rows in which ignored labels are trained/],
    ['on_ids', /^loss-mismatch: 4 rows trained where the batch has no label/],
    ['after_softmax', /^loss-mismatch: 4 rows whose tokens are weighed unevenly/],
    ['over_all_positions', /^loss-mismatch: 4 rows whose loss is averaged over ignored positions too/],
    ['doubled', /^loss-mismatch: 4 rows whose loss is not the cross-entropy/],
    ['transposed_labels', /^loss-mismatch: 4 rows trained on other targets/],
    ['with_mask_off_by_one', FUTURE],
  ])('%s is not', async ([loss, found], { task }) => {
    expect(await judge(task, load({ loss }), RIGHT)).toEqual([expect.stringMatching(found)])
  })

  test('shifted labels are sound where the loss does not shift, whatever their name', async ({ task }) => {
    const shifted = shiftedLeft(RIGHT.labels)
    expect(await judge(task, load({ loss: 'unshifted' }), { ...RIGHT, labels: shifted })).toEqual([])
    expect(await judge(task, load(), { ...RIGHT, labels: undefined, shift_labels: shifted })).toEqual([])
  })

  test("the batch's own ignore value is held against the loss's", async ({ task }) => {
    const labels = RIGHT.labels.map((row) => row.map((label) => Math.max(0, label)))
    const given = batches({ ...RIGHT, labels }, { ignoreIndex: 0 })
    expect(await judge(task, load({ loss: 'ignoring_zero' }), given)).toEqual([])
    expect(await judge(task, load(), given)).toEqual([expect.stringMatching(/ignored labels are trained/)])
  })
})

describe.skipIf(!has.slow)('other models', () => {
  const experts = { num_local_experts: 8, num_experts_per_tok: 2, router_jitter_noise: 0.1, output_router_logits: true }

  test.for(['float32', 'bfloat16'])(
    'a mixture of experts in %s passes, and fails for a leak',
    async (dtype, { task }) => {
      const model = load({ kind: 'mixtral', dtype, ...experts, router_aux_loss_coef: 0.5 })
      expect(await judge(task, model, [RIGHT, LEFT, PACKED])).toEqual([])
      expect(await judge(task, model, withOnes(PACKED))).toEqual([expect.stringMatching(LEAK)])
    },
  )

  test("BLOOM, which takes no positions, leaks by less than bfloat16's rounding, and still fails", async ({ task }) => {
    const model = load({ kind: 'bloom', attention: 'eager', dtype: 'bfloat16' })
    expect(await judge(task, model, [RIGHT, PACKED])).toEqual([expect.stringMatching(LEAK)])
  })

  test('GPT-2 needs positions beside padding on the left', async ({ task }) => {
    const model = load({ kind: 'gpt2', head_dim: undefined })
    const positions = LEFT.attention_mask.map((mask) => mask.map((_, i) => Math.max(0, i - mask.indexOf(1))))
    expect(await judge(task, model, [RIGHT, { ...LEFT, position_ids: positions }])).toEqual([])
    expect(await judge(task, model, LEFT)).toEqual([
      expect.stringMatching(/3 rows whose output depends on how much padding/),
    ])
  })

  test('padding on the left is found without a mask, and under a mask of ones', async ({ task }) => {
    const given = [{ ...LEFT, attention_mask: undefined }, withOnes(LEFT)]
    expect(await judge(task, load(), given)).toEqual([expect.stringMatching(/^padding-changes-output: 6 rows/)])
  })

  test('BERT may see ahead where it fills in tokens, and not where it predicts the next', async ({ task }) => {
    const isHidden = (id, i) => id > 2 && i % 5 === 0
    const hidden = {
      ...RIGHT,
      input_ids: RIGHT.input_ids.map((ids) => ids.map((id, i) => (isHidden(id, i) ? 499 : id))),
      labels: RIGHT.input_ids.map((ids) => ids.map((id, i) => (isHidden(id, i) ? id : -100))),
    }
    expect(await judge(task, load({ kind: 'bert', head: 'MaskedLM' }), hidden)).toEqual([])
    expect(await judge(task, load({ kind: 'bert', is_decoder: true }), RIGHT)).toEqual([])
    expect(await judge(task, load({ kind: 'bert' }), RIGHT)).toEqual([expect.stringMatching(FUTURE)])
  })

  test("T5 is judged by its decoder, and by its encoder's padding", async ({ task }) => {
    const t5 = { kind: 't5', head: 'Seq2SeqLM', attention: 'eager' }
    const given = [
      [9, 14, 6, 7],
      [40, 3, 5, 8],
    ].map((lengths) => ({ ...RIGHT, labels: padded(documentsOf(lengths, 3), { prompt: 0 }).labels }))
    expect(await judge(task, load(t5), given)).toEqual([])
    expect(await judge(task, load({ ...t5, loss: 'without_mask' }), given[0])).toEqual([expect.stringMatching(PADDING)])
  })

  test('a reward model is watched by its last states', async ({ task }) => {
    const model = load({ head: 'SequenceClassification', num_labels: 1 })
    const { labels: _, ...pairs } = LEFT
    expect(await judge(task, model, pairs)).toEqual([])
    expect(await judge(task, model, withOnes(pairs), { padId: 0 })).toEqual([expect.stringMatching(PADDING)])
  })

  test('a cache that only the config turns on is a warning, since trainers turn it off', async ({ task }) => {
    expect(await judge(task, load({ use_cache: true }), PACKED)).toEqual([
      expect.stringMatching(/^warning attention-leak: 2 rows .* if the cache is left on/),
    ])
  })

  test.skipIf(!has.hub).for(['float32', 'bfloat16'])(
    'a trained model in %s, which is sure of many tokens',
    async (dtype, { task }) => {
      const name = 'HuggingFaceTB/SmolLM2-135M-Instruct'
      const refrain = (length) => [1, ...Array.from({ length }, (_, i) => 504 + 7 * (i % 5)), 2]
      const documents = [refrain(22), DOCUMENTS[3]]
      const model = load({ name, dtype }, 'pretrained')
      expect(await judge(task, model, padded(documents, { side: 'left' }))).toEqual([])
      expect(await judge(task, model, withOnes(packed(documents)))).toEqual([expect.stringMatching(/^attention-leak/)])
    },
  )
})

describe.skipIf(!has.slow)("TRL's batches", () => {
  const NAMES = [
    'SFT, assistant only',
    'SFT, padding-free',
    'SFT, padding-free, to a multiple',
    'SFT, packed',
    'SFT, wrapped',
    'DPO, chat',
  ]
  const made = {}
  beforeAll(async () => {
    const setups = trainerSetups(8)
    const cut = (setup) => ({
      ...setup,
      options: { ...setup.options, max_length: setup.options.padding_free ? null : 256 },
    })
    const short = (setup) => ({
      ...setup,
      rows: setup.rows.map((row) =>
        JSON.parse(JSON.stringify(row), (key, value) =>
          key === 'content' ? value.slice(0, 40 + (value.length % 60)) : value,
        ),
      ),
    })
    const plan = fileWith('plan.json', Object.fromEntries(NAMES.map((name) => [name, cut(short(setups[name]))])))
    for (const batch of await collect(
      pythonLoader('test/python/trainers.py:batches', { python: server.python, args: { plan } }),
    ))
      (made[batch.setup] ??= []).push(batch)
  })

  test.for(['eager', 'sdpa'])('pass under %s attention', async (attention, { task }) => {
    const model = await load({ attention, vocabulary: 49_152 })
    const tried = {}
    for (const name of NAMES) {
      await expect(model).toTrainSoundlyOn(made[name], { batches: 1, strict: true })
      tried[name] = lastReport(task).metrics.probes.join(' ')
    }
    expect(tried).toMatchInlineSnapshot(`
      {
        "DPO, chat": "rows future padding",
        "SFT, assistant only": "rows future padding loss",
        "SFT, packed": "rows documents future padding loss",
        "SFT, padding-free": "documents future loss",
        "SFT, padding-free, to a multiple": "documents future padding loss",
        "SFT, wrapped": "rows future padding loss",
      }
    `)
  })

  test.for(['sft_trainer', 'dpo_trainer'])('the step of %s is timed on made-up batches', async (name) => {
    const model = await load({ tokenizer: SMOLLM, vocabulary: 49_152 }, name)
    const { metrics } = await benchmarkBatches(model, { batchSizes: [2], sequenceLengths: [8], batches: 2 })
    expect(metrics).toMatchObject({ mode: 'train', rows: [{ outcome: 'timed' }] })
  })

  test('pass with the trainer itself, whose loss is fused, and fail with a mask of ones', async ({ task }) => {
    const model = load(
      { tokenizer: SMOLLM, vocabulary: 49_152, use_cache: true, options: { bf16: true } },
      'sft_trainer',
    )
    const [free] = made['SFT, padding-free']
    expect(await judge(task, model, [made['SFT, assistant only'][0], free])).toEqual([])
    const attention_mask = [Array(free.input_ids.dims[1]).fill(1)]
    expect(await judge(task, model, { ...free, attention_mask })).toEqual([expect.stringMatching(/^attention-leak/)])
    const labels = shiftedLeft([Array.from(free.labels.data, Number)])
    expect(await judge(task, model, { ...free, labels })).toEqual([expect.stringMatching(/token after next/)])
  })
})
