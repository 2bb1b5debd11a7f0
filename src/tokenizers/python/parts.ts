import { isInputError } from '../../core/errors.js'
import { createVocabulary, type Vocabulary } from '../engines/engine.js'
import { namedTemplates } from '../files/chat-templates.js'
import { openFolder } from '../files/folder.js'
import { readHeader, type GgufHeader } from '../files/gguf/header.js'
import { addedTokens, fromGguf, type Gguf } from '../files/gguf/index.js'
import { HEADER_BYTES, Metadata } from '../files/gguf/metadata.js'
import type { Definition, TokenizerFile } from '../files/tokenizer-json.js'
import { declaredIds, type SpecialTokens } from '../special.js'
import { inByteLevel } from '../spelling.js'
import type { TokenizerParts } from '../tokenizer.js'
import { pythonEngine } from './engine.js'
import type { Description } from './protocol.js'
import type { Session } from './session.js'

/** `source` is the model's folder, where the caller knows it. */
export async function pythonParts(name: string, session: Session, source: string | undefined): Promise<TokenizerParts> {
  const told = JSON.parse(await session.describe()) as Description
  const gguf = told.gguf === undefined ? undefined : await headerOf(told.gguf, told.stops!)
  const vocabulary = vocabularyOf(told, gguf)
  const engine = pythonEngine(session, vocabulary)
  const place = source ?? told.folder
  return {
    name,
    engine,
    vocabularySize: vocabulary?.size,
    special: declaredIds(engine, [gguf?.special ?? (told.roles as SpecialTokens | undefined) ?? {}]),
    idToToken: (id) => vocabulary?.tokens.get(id),
    templates: gguf?.templates ?? namedTemplates(told.templates),
    described: {
      definition: told.definition ? (JSON.parse(told.definition) as Definition) : vocabulary && notationOf(vocabulary),
      settings: told.settings,
      folder: place ? await openFolder(place) : undefined,
      gguf,
      hidesSpecial: told.hidesSpecial,
      prompt: told.prompts ? (conversation) => session.ask('prompt', { conversation }) : undefined,
    },
  }
}

async function headerOf(path: string, ids: number[]): Promise<Gguf> {
  const folder = await openFolder(path)
  const start = (await folder.read(folder.named!, HEADER_BYTES))!
  const header = readHeader(new Metadata(start))
  function asMeant(): TokenizerFile | undefined {
    try {
      return fromGguf(start).gguf!.asMeant()
    } catch (error) {
      if (isInputError(error)) return undefined
      throw error
    }
  }
  const { ids: expected, byName } = header.stops
  const isByName = (id: number): boolean => byName!.includes(id) || !expected.includes(id)
  return { ...header, asMeant, stops: { ids, byName: ids.filter(isByName), source: 'llama.cpp' } }
}

function vocabularyOf(told: Description, gguf: GgufHeader | undefined): Vocabulary | undefined {
  if (gguf) {
    const added = addedTokens(gguf)
    const idsOf = (tokens: typeof added): number[] => tokens.map(({ id }) => id)
    return createVocabulary(gguf.ids, idsOf(added.filter(({ special }) => special)), idsOf(added))
  }
  const special = new Set(told.special)
  const entries = told.vocabulary?.map(
    ([token, id]) =>
      [told.inBytes && !special.has(id) ? inByteLevel(Buffer.from(token, 'latin1')) : token, id] as const,
  )
  return entries && createVocabulary(entries, special, told.added ?? [])
}

/** Of a tokenizer that does not give its steps: enough to read its tokens. */
function notationOf({ ids, tokens, addedIds }: Vocabulary): Definition {
  return {
    added_tokens: Array.from(addedIds, (id) => ({ id, content: tokens.get(id)! })),
    pre_tokenizer: ids.has('Ġ') && ids.has('Ċ') && !ids.has('▁') ? { type: 'ByteLevel' } : undefined,
    model: {
      vocab: Object.fromEntries(ids),
      byte_fallback: ids.has('<0x80>'),
      continuing_subword_prefix: ids.has('##s') && !ids.has('Ġ') && !ids.has('▁') ? '##' : undefined,
    },
  }
}
