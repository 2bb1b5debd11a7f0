import { BYTE_CHARACTERS } from '../spelling.js'
import { readFamily } from './classes.js'
import { byteLevel, define, linesOf, refusal, template, USE_JSON, type Conversion } from './conversion.js'
import { GPT2, QWEN2, ROBERTA } from './families.js'
import { GET_AGAIN, objectOf, type ModelFile, type ModelFolder } from './folder.js'
import { placeTokens, tokensIn, withDefaults } from './special-tokens.js'

/** `vocab.json` with `merges.txt`. */
export async function fromByteLevel(file: ModelFile, mergesFile: ModelFile, folder: ModelFolder): Promise<Conversion> {
  const vocab = readVocabulary(file)
  const { family, config: stated, autoClass } = await readFamily(file, folder, [GPT2, ROBERTA, QWEN2])
  const merges = readMerges(mergesFile, vocab)
  if (!family) refuseUnlikeGpt2(file, vocab, merges)

  const config = withDefaults(stated, family?.tokens ?? tokensIn(vocab, GPT2.tokens))
  const { added, marks } = placeTokens(vocab, config)
  const { add_bos_token: bos, add_eos_token: eos } = config.settings
  const steps = (family ?? GPT2).build({ settings: config.settings, marks })
  const parts = {
    post_processor: template(bos === true ? marks.bos : undefined, eos === true ? marks.eos : undefined),
    ...steps,
    model: { ...steps.model, vocab: Object.fromEntries(vocab), merges },
    decoder: byteLevel(),
  }
  return { file: define(file, parts, added), config, autoClass }
}

function readVocabulary(file: ModelFile): Map<string, number> {
  const entries = Object.entries(objectOf(file))
  if (entries.length === 0) throw refusal(file, 'The vocabulary is empty.', 'Train the tokenizer before you save it.')
  const odd = entries.find(([, id]) => !Number.isInteger(id) || (id as number) < 0)
  if (odd)
    throw refusal(file, 'This is not a vocabulary: the value of a token is not an id.', GET_AGAIN, { token: odd[0] })
  return new Map(entries as [string, number][])
}

function readMerges(file: ModelFile, vocab: ReadonlyMap<string, number>): [string, string][] {
  return linesOf(file).flatMap((line, i): [string, string][] => {
    if (line === '' || line.startsWith('#version')) return []
    const pair = line.split(' ')
    if (pair.length !== 2)
      throw refusal(file, 'This line is not two tokens with a space between.', GET_AGAIN, { line: i + 1 })
    const missing = [...pair, pair.join('')].find((token) => !vocab.has(token))
    if (missing === undefined) return [pair as [string, string]]
    const problem = 'This merge needs a token that the vocabulary lacks.'
    throw refusal(file, problem, 'Use the vocabulary and the merges of one tokenizer.', { line: i + 1, token: missing })
  })
}

/** With no class named, the files must not contradict GPT-2's rules. */
function refuseUnlikeGpt2(file: ModelFile, vocab: ReadonlyMap<string, number>, merges: [string, string][]): void {
  const fix = `Name its tokenizer_class in a tokenizer_config.json beside vocab.json. ${USE_JSON}`
  if (BYTE_CHARACTERS.filter((character) => vocab.has(character)).length < 95 || !vocab.has('Ġ'))
    throw refusal(file, 'This is not a byte-level vocabulary, and no tokenizer_class is named.', fix)
  // GPT-2 never joins punctuation to a word or a line end after it, nor anything but whitespace to a space.
  const foreign = merges.map((pair) => pair.join('')).find((token) => /[!-&(-/:-@_][A-Za-zĊ]|[!-~]Ġ/.test(token))
  const problem = "GPT-2's split pattern cannot give one of its tokens, and no tokenizer_class is named."
  if (foreign) throw refusal(file, problem, fix, { token: foreign })
}
