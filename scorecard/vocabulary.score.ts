import { corpus, loadTokenizer } from 'vitest-llm-data'
import { python } from '../test/support/index.ts'
import { plant, quiet } from './harness.ts'
import { below, documentsOf, ENGLISH, fileOf, KOREAN, rotate, sample, write } from './real-text.ts'
import * as real from './real-tokenizers.ts'

const { addToken, dropMerges, dropToken, earlyFiles, folderOf, LOSSLESS, mergedTokens, sizeOf } = real

const wholeId = (id) => new RegExp(`(^|id |, )${id}\\b`)
/** A token of Latin letters, or of whole Korean syllables, which take three bytes each. */
const isWhole = (token) => /^[Ġ▁]?([a-z]+|([ê-í][^ê-í]{2})+)$/.test(token)

/** `edit` changes the files, and returns what the finding must name. The embedding fits the files as they were. */
function plantInFiles(code, label, edit) {
  plant(code, label, async (dice) => {
    const files = earlyFiles(rotate(dice, LOSSLESS))
    const embeddingSize = sizeOf(files.definition)
    const mentions = edit(files, dice)
    const tokenizer = await loadTokenizer(folderOf(files))
    return { check: () => dice.expect(tokenizer).toHaveSoundVocabulary({ embeddingSize }), mentions }
  })
}

plantInFiles('id-beyond-embedding', 'a pad token added without a resize', ({ definition, config }) => {
  config.pad_token = '[PAD]'
  return wholeId(addToken(definition, '[PAD]'))
})

plantInFiles('duplicate-token-id', 'a token with the id of another', ({ definition }, dice) => {
  const id = definition.model.vocab[dice.pick(mergedTokens(definition))]
  if (dice.random() < 0.5) definition.model.vocab['<|tool|>'] = id
  else {
    addToken(definition, '<|tool|>')
    definition.added_tokens.at(-1).id = id
  }
  return wholeId(id)
})

plantInFiles('special-token-split', 'an EOS that is not among the added tokens', ({ definition, config }) => {
  definition.added_tokens = definition.added_tokens.filter(({ content }) => content !== config.eos_token)
  return config.eos_token
})

plantInFiles('special-token-missing', 'a configured token that does not exist', ({ config }, { pick }) => {
  return (config[pick(['eos_token', 'bos_token', 'pad_token'])] = pick(['<|end_of_text|>', '<eos>', '<|eot_id|>']))
})

plantInFiles('files-disagree', "an ordinary token as the model's EOS", (files, dice) => {
  const id = files.definition.model.vocab[dice.pick(mergedTokens(files.definition))]
  files.others = { 'config.json': { eos_token_id: id } }
  return 'eos_token_id in config.json'
})

plantInFiles('files-disagree', 'a vocab.json from before two tokens changed places', (files, dice) => {
  const { vocab } = files.definition.model
  const [a, b] = sample(dice, mergedTokens(files.definition), 2)
  files.others = { 'vocab.json': { ...vocab, [a]: vocab[b], [b]: vocab[a] } }
  return wholeId(vocab[a])
})

plantInFiles('tokenizer-class-differs', 'a class with other steps than the file', ({ definition, config }) => {
  return (config.tokenizer_class = definition.model.byte_fallback ? 'GemmaTokenizer' : 'Qwen2Tokenizer')
})

plantInFiles('byte-not-covered', 'one byte without a token', ({ definition }, dice) => {
  // From 0xAE on, byte-level BPE spells a byte as the character of that number.
  const byte = dice.pick([0xae + below(dice, 18), 0xc2 + below(dice, 47)])
  const hex = `0x${byte.toString(16).toUpperCase()}`
  dropToken(definition, definition.model.byte_fallback ? `<${hex}>` : String.fromCharCode(byte))
  return hex
})

plantInFiles('unreachable-token', 'a token whose merge was lost', ({ definition }, dice) => {
  const parts = new Set(definition.model.merges.flat())
  const token = dice.pick(mergedTokens(definition).filter((each) => isWhole(each) && !parts.has(each)))
  dropMerges(definition, token)
  return wholeId(definition.model.vocab[token])
})

plantInFiles('baked-in-truncation', 'a length limit saved in the file', ({ definition }, { pick }) => {
  definition.truncation = { direction: 'Right', max_length: pick([128, 512]), strategy: 'LongestFirst', stride: 0 }
  return String(definition.truncation.max_length)
})

plantInFiles('baked-in-padding', 'padding saved in the file', ({ definition }, { pick }) => {
  const [{ id, content }] = definition.added_tokens
  const strategy = pick(['BatchLongest', { Fixed: 128 }])
  definition.padding = { strategy, direction: 'Right', pad_id: id, pad_type_id: 0, pad_token: content }
})

plantInFiles('pad-is-eos', 'EOS as the pad token', ({ config }) => {
  config.pad_token = config.eos_token
})

plantInFiles('memorised-token', 'a number, an address or a hash as a token', ({ definition }, dice) => {
  const some = (alphabet, length) => Array.from({ length }, () => dice.pick(Array.from(alphabet))).join('')
  const [digits, name] = [(length) => some('0123456789', length), some('abcdefghiklmnoprstuw', 8)]
  const token = rotate(dice, [
    digits(11),
    `${name}@mailbox.org`,
    `www.${name}.com`,
    `010-${digits(4)}-${digits(4)}`,
    some('0123456789abcdef', 32),
    `${1 + below(dice, 900)} Harbour Street`,
  ])
  return wholeId(addToken(definition, token, false))
})

const TRAIN = `
from tokenizers import Tokenizer, models, pre_tokenizers as pre, trainers
common = dict(vocab_size=data["size"], special_tokens=["[UNK]"], show_progress=False)
model, trainer, split = {
    "BPE": (models.BPE(), trainers.BpeTrainer(initial_alphabet=pre.ByteLevel.alphabet(), **common), pre.ByteLevel()),
    "WordPiece": (models.WordPiece(), trainers.WordPieceTrainer(**common), pre.BertPreTokenizer()),
    "Unigram": (models.Unigram(), trainers.UnigramTrainer(unk_token="[UNK]", **common), pre.Metaspace()),
}[data["kind"]]
tokenizer = Tokenizer(model)
tokenizer.pre_tokenizer = split
tokenizer.train_from_iterator(data["texts"], trainer)
result = tokenizer.to_str()`

async function trainedOnTwoLanguages(dice) {
  const [en, ko] = [ENGLISH, KOREAN].map((names) => sample(dice, documentsOf(dice.pick(names)), 150))
  const kind = rotate(dice, ['BPE', 'WordPiece', 'Unigram'])
  const json = await python(TRAIN, { kind, size: dice.pick([3000, 5000]), texts: [...en!, ...ko!] })
  const tokenizer = await loadTokenizer(write({ 'tokenizer.json': json }))
  return { tokenizer, en: corpus(fileOf(en)), ko: corpus(fileOf(ko)) }
}

plant('under-trained-token', "a language that the model's corpus lacks", async (dice) => {
  const { tokenizer, en, ko } = await trainedOnTwoLanguages(dice)
  return { check: () => dice.expect(tokenizer).toHaveSoundVocabulary({ on: dice.pick([en, ko]) }) }
})

quiet('a tokenizer on the corpus that it was trained on', async (dice) => {
  const { tokenizer, ...on } = await trainedOnTwoLanguages(dice)
  await dice.expect(tokenizer).toHaveSoundVocabulary({ on })
})

quiet('the unedited files, with an embedding that fits or is larger', async (dice) => {
  const name = rotate(dice, LOSSLESS)
  const embeddingSize = sizeOf(earlyFiles(name).definition) + dice.pick([0, 1, 64])
  await dice.expect(await real.early(name)).toHaveSoundVocabulary({ embeddingSize })
})
