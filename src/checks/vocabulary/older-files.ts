// A folder often keeps its vocabulary twice: in tokenizer.json, and in the files that this was converted from.
import { isInputError } from '../../core/errors.js'
import type { Faults, RowFault } from '../../core/faults.js'
import type { Place } from '../../core/location.js'
import { quote } from '../../core/quote.js'
import type { Describe } from '../../core/tally.js'
import type { Vocabulary } from '../../tokenizers/engines/engine.js'
import { linesOf } from '../../tokenizers/files/conversion.js'
import { objectOf, type ModelFile } from '../../tokenizers/files/folder.js'
import { readSentencePieceModel } from '../../tokenizers/files/sentencepiece-model.js'
import { looksLikeRanks } from '../../tokenizers/files/tiktoken.js'
import { mergesOf } from '../../tokenizers/files/tokenizer-json.js'
import type { TokenizerFiles } from '../../tokenizers/tokenizer.js'
import { caseOfId } from './stated-ids.js'

/** A file's tokens by id. One that is undefined may be renamed in tokenizer.json, as a reserved piece often is. */
type Listing = Map<number, string | undefined>

function fromPieces(file: ModelFile): Listing | undefined {
  if (looksLikeRanks(file)) return undefined
  return new Map(
    readSentencePieceModel(file).pieces.map(({ id, text, type }) => [id, type === 'normal' ? text : undefined]),
  )
}

const READERS: Record<string, (file: ModelFile) => Listing | undefined> = {
  'tokenizer.model': fromPieces,
  'vocab.json': (file) => new Map(Object.entries(objectOf(file)).map(([token, id]) => [id as number, token])),
  'vocab.txt': (file) => new Map(linesOf(file).entries()),
}

function stale(name: string, unit: string, what: string): RowFault {
  return {
    code: 'files-disagree',
    unit,
    what,
    cause: `${name} is left from another version. Programs that read it, such as converters and slow tokenizers, give other ids.`,
    fix: `Export ${name} again from this tokenizer, or delete it.`,
  }
}

export async function findStaleFiles(files: TokenizerFiles, vocabulary: Vocabulary, faults: Faults): Promise<void> {
  if (!files.file.name.endsWith('tokenizer.json')) return
  for (const name of [...Object.keys(READERS), 'merges.txt']) {
    const file = await files.folder.readOptional(name)
    if (!file) continue
    try {
      const [unit, cases] =
        name in READERS ? ['token', otherTokens(READERS[name]!(file), vocabulary)] : ['merge', otherMerges(file, files)]
      const fault = stale(name, unit, `on which ${name} and tokenizer.json differ`)
      for (const each of cases) faults.add(fault, ...each)
    } catch (error) {
      if (!isInputError(error)) throw error
      const fault = stale(name, 'file', 'beside tokenizer.json that cannot be read')
      const { safe } = error.split()
      faults.add({ ...fault, cause: safe.split('\n')[0]! }, { file: file.name })
    }
  }
}

function otherTokens(listing: Listing | undefined, vocabulary: Vocabulary): [Place, Describe][] {
  if (!listing) return []
  const differs = (id: number): boolean => {
    const [now, there] = [vocabulary.tokens.get(id), listing.get(id)]
    // Of a token that is listed twice, only the later id is kept.
    if (now === undefined && listing.get(vocabulary.ids.get(there!)!) === there) return false
    // The added tokens are kept in the configuration, where they may take the place of a reserved one.
    return now !== there && !vocabulary.addedIds.has(id) && (there !== undefined || !listing.has(id))
  }
  return [...new Set([...listing.keys(), ...vocabulary.tokens.keys()])]
    .filter(differs)
    .map((id) => caseOfId(vocabulary, `id ${id}`, id, listing.get(id)))
}

function otherMerges(file: ModelFile, { file: { definition } }: TokenizerFiles): [Place, Describe][] {
  const now = mergesOf(definition).map((merge) => merge.join(' '))
  const there = linesOf(file).filter((line) => line !== '' && !line.startsWith('#version'))
  const show = (merge: string | undefined): string => (merge === undefined ? 'none' : quote(merge))
  return [...(now.length > there.length ? now : there).keys()]
    .filter((i) => now[i] !== there[i])
    .map((i) => [
      { note: `merge ${i}` },
      () => ({ evidence: { 'tokenizer.json': show(now[i]), 'merges.txt': show(there[i]) } }),
    ])
}
