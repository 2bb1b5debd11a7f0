import { InputError } from '../../core/errors.js'
import { autoClassOf } from './auto-class.js'
import { fromByteLevel } from './byte-level.js'
import { readConfig } from './config.js'
import { refusal, refuseOtherOptions, USE_JSON, type Conversion, type FileOptions } from './conversion.js'
import { ENCODING_NAMES } from './encodings.js'
import { familyOf } from './families.js'
import { withoutSideFiles, type ModelFile, type ModelFolder } from './folder.js'
import { findGguf, fromGguf } from './gguf/index.js'
import { fromSentencePiece } from './sentencepiece.js'
import { tokensIn, withDefaults } from './special-tokens.js'
import { fromTekken, looksLikeTekken } from './tekken.js'
import { fromTiktoken, looksLikeRanks } from './tiktoken.js'
import { addedTokensOf, modelVocabulary, readTokenizerJson } from './tokenizer-json.js'
import { fromWordPiece } from './wordpiece.js'

/** What a folder is searched for, in this order. */
const USUAL_NAMES = [
  'tokenizer.json',
  'vocab.json',
  'vocab.txt',
  'tokenizer.model',
  'spiece.model',
  'sentencepiece.bpe.model',
  'sentencepiece.model',
  'spm.model',
  'tiktoken.model',
  'tekken.json',
  ...ENCODING_NAMES.map((name) => `${name}.tiktoken`),
]

/** Finds the tokenizer of a folder, in whichever format it is. `read` has the files that hold its vocabulary. */
export async function readTokenizerFiles(
  opened: ModelFolder,
  options: FileOptions & { addTokens?: readonly string[] },
): Promise<Conversion & { folder: ModelFolder; read: ModelFile[] }> {
  const start = await findGguf(opened)
  if (start) {
    refuseOtherOptions(options, 'a GGUF file')
    return { ...fromGguf(start), folder: withoutSideFiles(opened) }
  }
  const [name, file] = await find(opened)
  // A file of another name may share its folder with the configuration of some other tokenizer.
  const folder = USUAL_NAMES.includes(name) ? opened : withoutSideFiles(opened)
  const read = [file]

  if (name.endsWith('.tiktoken') || looksLikeRanks(file)) {
    refuseOtherOptions(options, 'a tiktoken file')
    return { ...fromTiktoken(file, name, options), folder, read }
  }
  if (name.endsWith('tekken.json') || looksLikeTekken(file)) {
    refuseOtherOptions(options, 'a Tekken file')
    return { ...fromTekken(file), folder, read }
  }
  if (/\.(model(\.v\d+)?|spm)$/.test(name)) {
    refuseOtherOptions(options, 'a SentencePiece model')
    return { ...(await fromSentencePiece(file, options.addTokens ?? [], folder)), folder, read }
  }
  if (name.endsWith('vocab.json')) {
    refuseOtherOptions(options, 'a BPE vocabulary')
    const mergesName = name.replace(/vocab\.json$/, 'merges.txt')
    const merges = await folder.read(mergesName)
    if (!merges) throw refusal(file, `There is no ${mergesName} beside it.`, `Put it there. ${USE_JSON}`)
    return { ...(await fromByteLevel(file, merges, folder)), folder, read: [file, merges] }
  }
  if (name.endsWith('.txt')) {
    refuseOtherOptions(options, 'a WordPiece vocabulary')
    return { ...(await fromWordPiece(file, options, folder)), folder, read }
  }
  refuseOtherOptions(options, 'a tokenizer.json')
  return { ...(await fromTokenizerJson(file, folder)), folder, read }
}

async function fromTokenizerJson(source: ModelFile, folder: ModelFolder): Promise<Conversion> {
  const file = readTokenizerJson(source)
  const stated = await readConfig(folder)
  const autoClass = await autoClassOf(folder, stated, file.json.includes('"ByteLevel"'))
  const family = familyOf(autoClass)
  if (!family) return { file, config: stated, autoClass }
  const known = new Set([
    ...modelVocabulary(file.definition).map(([token]) => token),
    ...addedTokensOf(file.definition).map(({ content }) => content),
  ])
  return { file, config: withDefaults(stated, tokensIn(known, family.tokens)), autoClass }
}

async function find(folder: ModelFolder): Promise<[name: string, file: ModelFile]> {
  const named = folder.named?.replace(/merges\.txt$/, 'vocab.json')
  for (const name of named ? [named] : USUAL_NAMES) {
    const file = await folder.read(name)
    if (file) return [name, file]
  }
  throw new InputError(
    named
      ? `No ${named} was found here.`
      : 'No tokenizer was found here: no tokenizer.json, vocab.json, vocab.txt, tekken.json, or SentencePiece or tiktoken file of a usual name.',
    {
      location: { file: folder.source },
      fix: 'Check the name, or name the file itself, as a .gguf must be. In Python, AutoTokenizer.from_pretrained(...).save_pretrained(folder) writes a tokenizer.json.',
    },
  )
}
