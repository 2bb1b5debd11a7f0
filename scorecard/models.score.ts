// What toTrainSoundlyOn makes of tiny real models of transformers, with random weights, on real tokens.
import { afterAll } from 'vitest'
import { pythonModel } from 'vitest-llm-data'
import { preloadedPython } from '../test/support/preloaded.ts'
import { plant, quiet } from './harness.ts'
import { flattened, padded, someTokens } from './real-batches.ts'
import { below } from './real-text.ts'

const EXPERTS = { num_local_experts: 4, num_experts_per_tok: 2, output_router_logits: true }
const KINDS = [{ kind: 'llama' }, { kind: 'qwen3' }, { kind: 'gpt_neox' }, { kind: 'mixtral', ...EXPERTS }]

const server = await preloadedPython('transformers.models.llama.modeling_llama')
afterAll(() => server.stop())

/** The tokens are numbered anew from 3, since logits for a whole vocabulary would take most of the time. */
async function setUp(dice, settings = {}) {
  const { documents, eos } = await someTokens(dice)
  const numbers = new Map([[eos, 2]])
  const numberOf = (id) => numbers.get(id) ?? numbers.set(id, numbers.size + 2).get(id)
  const tokens = { documents: documents.slice(0, 12).map((ids) => ids.map(numberOf)), eos: 2 }
  const args = {
    ...dice.pick(KINDS),
    attention: dice.pick(['eager', 'sdpa']),
    dtype: dice.pick(['float32', 'bfloat16']),
    attention_dropout: dice.pick([0, 0.1]),
    vocabulary: 1000,
    ...settings,
  }
  return { tokens, model: await pythonModel('test/python/models.py:make', { python: server.python, args }) }
}

const padding = (left) => ({ pick: (items) => (items[0] === true ? left : 0) })

plant('attention-leak', 'one packed batch has a mask of ones', async (trial) => {
  const { tokens, model } = await setUp(trial)
  const [batches, batch] = [flattened(tokens), below(trial, 3)]
  batches[batch].attention_mask = [batches[batch].input_ids[0].map(() => 1)]
  const position = batches[batch].cu_seq_lens_q[1]
  return { check: () => trial.expect(model).toTrainSoundlyOn(batches), at: { batch, row: 0, position } }
})

plant('sees-the-future', 'a 4D mask is off by one', async (trial) => {
  const { tokens, model } = await setUp(trial, { loss: 'with_mask_off_by_one', output_router_logits: false })
  return { check: () => trial.expect(model).toTrainSoundlyOn(padded(tokens, padding(false))), at: { batch: 0, row: 0 } }
})

plant('padding-changes-output', "one row's mask covers its padding on the left", async (trial) => {
  const { tokens, model } = await setUp(trial)
  const [batches, batch, row] = [padded(tokens, padding(true)), below(trial, 2), below(trial, 6)]
  batches[batch].attention_mask[row].fill(1)
  return { check: () => trial.expect(model).toTrainSoundlyOn(batches, { padId: 0 }), at: { batch, row } }
})

plant('loss-mismatch', 'the loop shifts the labels again', async (trial) => {
  const loss = trial.pick(['shifting_again', 'fused_shifting_again'])
  const { tokens, model } = await setUp(trial, { loss, ...(loss.startsWith('fused') && { kind: 'llama' }) })
  const check = () => trial.expect(model).toTrainSoundlyOn(padded(tokens, trial))
  return { check, at: { batch: 0, row: 0 }, mentions: 'the token after next' }
})

quiet('padded and packed batches', async (trial) => {
  const { tokens, model } = await setUp(trial, { loss: trial.pick([null, 'own', 'summed', 'accumulating_step']) })
  await trial.expect(model).toTrainSoundlyOn([...padded(tokens, trial), ...flattened(tokens)])
})
