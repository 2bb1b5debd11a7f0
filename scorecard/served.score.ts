import { loadTokenizer } from 'vitest-llm-data'
import { ggufBytes, keysOf } from '../test/support/gguf.ts'
import { plant, quiet } from './harness.ts'
import { once, rotate, someDocuments, write } from './real-text.ts'
import { addToken, earlyFiles, folderOf } from './real-tokenizers.ts'

const PRE = { gpt2: 'gpt-2', smollm2: 'smollm' }
const TEMPLATE =
  "{{ bos_token }}{% for m in messages %}<|turn|>{{ m['role'] }}\n{{ m['content'] }}<|done|>\n{% endfor %}{% if add_generation_prompt %}<|turn|>assistant\n{% endif %}"

const trained = once(async (key) => {
  const [name, normalizer] = key.split(' ')
  const files = earlyFiles(name)
  for (const token of ['<|begin|>', '<|turn|>', '<|done|>']) addToken(files.definition, token)
  Object.assign(files.config, { bos_token: '<|begin|>', eos_token: '<|done|>', chat_template: TEMPLATE })
  if (normalizer) files.definition.normalizer = { type: normalizer }
  const folder = folderOf(files)
  return { tokenizer: await loadTokenizer(folder), keys: keysOf(folder, PRE[name]) }
})

/** `change` gives the keys of the GGUF that are not as they should be. */
async function gate(dice, change, { normalizer = '', ...options } = {}) {
  const { tokenizer, keys } = await trained(`${rotate(dice, Object.keys(PRE))} ${normalizer}`)
  const served = await loadTokenizer(
    `${write({ 'model.gguf': ggufBytes({ ...keys, ...change(keys, dice) }) })}/model.gguf`,
  )
  return () => dice.expect(served).toBeCompatibleWith(tokenizer, { served: true, ...options })
}

function plantInGguf(code, label, change, options?) {
  plant(code, label, async (dice) => ({ check: await gate(dice, change, options) }))
}

plantInGguf('encoding-changed', "a GGUF with another family's pre-tokenizer", (_, { pick }) => ({
  pre: pick(['llama-bpe', 'qwen2', 'default', 'gpt-4o', 'deepseek-v3', 'falcon']),
}))

plantInGguf('marker-not-control', 'a turn marker of another type', ({ tokens, token_type }, { pick }) => ({
  token_type: token_type.with(tokens.indexOf(pick(['<|turn|>', '<|done|>'])), pick([1, 4, 5])),
}))

plantInGguf(
  'token-not-printed',
  'an ordinary token of a type that is not printed',
  ({ token_type }, { pick, random }) => ({
    token_type: token_type.with(300 + Math.floor(random() * 1000), pick([0, 3, 5])),
  }),
)

plantInGguf('special-token-changed', 'a GGUF with another EOS', ({ tokens }, { pick }) => ({
  eos_token_id: tokens.indexOf(pick(['<|endoftext|>', '<|begin|>', '<|turn|>'])),
}))

plantInGguf('double-bos', 'a GGUF that doubles the BOS', (_, { pick }) =>
  pick([{ add_bos_token: true }, { 'tokenizer.chat_template': `{{ bos_token }}${TEMPLATE}` }]),
)

plantInGguf('runtime-differs', 'a GGUF of a tokenizer that composes characters', () => ({}), { normalizer: 'NFC' })

quiet('a sound GGUF', async (dice) => (await gate(dice, () => ({}), { on: someDocuments(dice) } as never))())
