import { loadTokenizer } from 'vitest-llm-data'
import { plant, quiet } from './harness.ts'
import { ENGLISH, once, rotate, sample, someDocuments, write } from './real-text.ts'
import * as real from './real-tokenizers.ts'

const { addToken, dropMerges, dropToken, earlyFiles, folderOf, LOSSLESS, mergedTokens } = real

const TEMPLATE = "{% for m in messages %}{{ m['role'] }}: {{ m['content'] }}{{ eos_token }}\n{% endfor %}"

function release(name) {
  const files = earlyFiles(name)
  files.config.chat_template = TEMPLATE
  return files
}

const previous = once((name) => loadTokenizer(folderOf(release(name))))

/** `edit` changes the files, and returns what the finding must name. The matcher gets no text to help it. */
function plantInRelease(code, label, edit) {
  plant(code, label, async (dice) => {
    const name = rotate(dice, LOSSLESS)
    const [files, before] = [release(name), await previous(name)]
    const mentions = await edit(files, dice, before)
    const tokenizer = await loadTokenizer(folderOf(files))
    return { check: () => dice.expect(tokenizer).toBeCompatibleWith(before), mentions }
  })
}

plantInRelease('token-id-changed', 'two tokens that changed places', ({ definition }, dice) => {
  const { vocab } = definition.model
  const [a, b] = sample(dice, mergedTokens(definition), 2)
  ;[vocab[a], vocab[b]] = [vocab[b], vocab[a]]
  return `id ${vocab[a]} is now ${vocab[b]}`
})

plantInRelease('token-removed', 'a token whose id went to a new one', ({ definition }, dice) => {
  const token = dice.pick(mergedTokens(definition))
  definition.model.vocab['<|tool|>'] = definition.model.vocab[token]
  dropToken(definition, token)
  return token
})

plantInRelease('special-token-changed', 'another EOS', ({ definition, config }) => {
  addToken(definition, (config.eos_token = '<|eot_id|>'))
  return '<|eot_id|>'
})

plantInRelease('encoding-changed', 'one lost merge', async ({ definition }, dice, before) => {
  const used = new Set(await before.encode(someDocuments(dice, ENGLISH, 10).join(' ')))
  dropMerges(definition, dice.pick(mergedTokens(definition).filter((token) => used.has(definition.model.vocab[token]))))
})

const normalize = (step) => (definition) => {
  definition.normalizer = { type: 'Sequence', normalizers: [definition.normalizer ?? [], step].flat() }
}
const split = (step) => (definition) => {
  definition.pre_tokenizer = { type: 'Sequence', pretokenizers: [step, definition.pre_tokenizer] }
}
const STEPS = [
  normalize({ type: 'NFKC' }),
  normalize({ type: 'Lowercase' }),
  normalize({ type: 'Replace', pattern: { Regex: '\\n\\z' }, content: '' }),
  normalize({ type: 'Replace', pattern: { String: '\r\n' }, content: '\n' }),
  normalize({ type: 'Replace', pattern: { Regex: '\n{3,}' }, content: '\n\n' }),
  normalize({ type: 'Replace', pattern: { String: '\u200b' }, content: '' }),
  normalize({ type: 'Replace', pattern: { String: '``' }, content: '"' }),
  split({ type: 'Split', pattern: { Regex: '\\s' }, behavior: 'Isolated', invert: false }),
  (definition) => {
    const { id, content } = definition.added_tokens[0]
    const [text, token] = [{ Sequence: { id: 'A', type_id: 0 } }, { SpecialToken: { id: content, type_id: 0 } }]
    const special_tokens = { [content]: { id: content, ids: [id], tokens: [content] } }
    const pair = [text, { Sequence: { id: 'B', type_id: 1 } }]
    definition.post_processor = { type: 'TemplateProcessing', single: [text, token], pair, special_tokens }
  },
]

plantInRelease('encoding-changed', 'a new normalizer, split or post-processor', ({ definition }, dice) => {
  rotate(dice, STEPS)(definition)
})

plantInRelease('tokens-appended', 'a new token at the end', ({ definition }, { pick }) => {
  return `id ${addToken(definition, pick(['<think>', '<|tool|>', 'whaleship']), pick([true, false]))}`
})

plantInRelease('chat-template-changed', 'an edited template', ({ config }, { pick }) => {
  config.chat_template = TEMPLATE.replace(pick(['\n', '{{ eos_token }}', ':']), '')
})

plantInRelease('encoding-changed', 'a new merge of two old tokens', ({ definition }, dice) => {
  const { vocab, merges } = definition.model
  const words = mergedTokens(definition).filter((token) => /^[a-z]{2}$/.test(token))
  const [left, right] = ['q', dice.pick(words.filter((word) => !(`q${word}` in vocab) && !word.startsWith('u')))]
  const id = Object.keys(vocab).length
  definition.added_tokens = definition.added_tokens.filter(({ content }) => content in vocab)
  vocab[left + right] = id
  merges.push([left, right])
})

plantInRelease('encoding-changed', 'a class that splits in another way', ({ definition, config }) => {
  Object.assign(
    config,
    definition.model.byte_fallback ? { tokenizer_class: 'GemmaTokenizer' } : { tokenizer_class: 'Qwen2Tokenizer' },
  )
})

plantInRelease('stop-tokens-changed', 'a generation config with another stop token', (files, dice) => {
  const id = files.definition.model.vocab[dice.pick(mergedTokens(files.definition))]
  files.others = { [dice.pick(['generation_config.json', 'config.json'])]: { eos_token_id: id } }
  return `${id} `
})

quiet('a template that gains generation tags', async (dice) => {
  const name = rotate(dice, LOSSLESS)
  const files = release(name)
  files.config.chat_template = TEMPLATE.replace(
    "{{ m['content'] }}",
    "{% generation %}{{ m['content'] }}{% endgeneration %}",
  )
  await dice.expect(await loadTokenizer(folderOf(files))).toBeCompatibleWith(await previous(name))
})

quiet('a reformatted file, with steps that act alike', async (dice) => {
  const name = rotate(dice, LOSSLESS)
  const { definition, config } = release(name)
  const { model } = definition
  model.merges = model.merges.map((pair) => pair.join(' '))
  model.vocab = Object.fromEntries(Object.entries(model.vocab).reverse())
  definition.pre_tokenizer = { type: 'Sequence', pretokenizers: [definition.pre_tokenizer] }
  if (dice.random() < 0.5) normalize({ type: 'Replace', pattern: { Regex: '[e]' }, content: 'e' })(definition)
  const folder = write({ 'tokenizer.json': JSON.stringify(definition, null, 2), 'tokenizer_config.json': config })
  await dice.expect(await loadTokenizer(folder)).toBeCompatibleWith(await previous(name), { on: someDocuments(dice) })
})
