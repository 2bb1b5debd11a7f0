import { createHash } from 'node:crypto'
import { resolve } from 'node:path'
import { InputError, isInputError } from '../core/errors.js'
import { isHubAddress } from '../io/hub/address.js'
import { allAddedTokens } from './added-tokens.js'
import type { Engine } from './engines/engine.js'
import type { FileOptions } from './files/conversion.js'
import { openFolder } from './files/folder.js'
import { readTokenizerFiles } from './files/formats.js'
import type { TokenizerOptions } from './load.js'
import { startEngine } from './start.js'
import { GENERATION_FILE } from './stop-ids.js'
import { ownTemplates } from './templates.js'
import {
  createTokenizer,
  partsOf,
  type LoadedTokenizer,
  type TokenizerFiles,
  type TokenizerParts,
} from './tokenizer.js'

/** How to load a tokenizer of files again, as plain data. */
export interface TokenizerRecipe extends Pick<TokenizerParts, 'name' | 'special' | 'chatTemplate'> {
  source: string
  options: FileOptions & TokenizerFiles['options']
  isFast: boolean
  /** A hash of all that a check may read of its files. */
  identity: string
  /** One of its own templates does. */
  writesDate: boolean
}

const vocabularies = new WeakMap<object, string>()

export async function recipeOfTokenizer(tokenizer: LoadedTokenizer): Promise<TokenizerRecipe> {
  const { name, special, chatTemplate, engine, files } = partsOf(tokenizer)
  const { addTokens, lowercase, encoding, pattern, specialTokens } = files!.options as TokenizerOptions
  const { source } = files!.folder
  const templates = await ownTemplates({ files })
  return {
    name,
    special,
    chatTemplate,
    source: isHubAddress(source) ? source : resolve(source),
    options: { addTokens, lowercase, encoding, pattern, specialTokens },
    isFast: engine.fast !== undefined && !engine.fast.distrusted,
    identity: await identityOf(files!, templates),
    writesDate: [...templates.values()].some((text) => text.includes('strftime_now')),
  }
}

/** The vocabulary as it was loaded, and as they are now the files that are read when a check needs them. */
async function identityOf(files: TokenizerFiles, templates: ReadonlyMap<string, string>): Promise<string> {
  const { read, config, folder } = files
  if (!vocabularies.has(read))
    vocabularies.set(read, read.reduce((hash, { bytes }) => hash.update(bytes), createHash('sha256')).digest('hex'))
  const hash = createHash('sha256').update(vocabularies.get(read)!)
  for (const name of ['config.json', GENERATION_FILE])
    hash.update(`\0${name}`).update((await folder.readOptional(name))?.bytes ?? 'none')
  return hash.update(JSON.stringify([config.settings, allAddedTokens(files), [...templates]])).digest('hex')
}

/** `place` names this thread or machine. With `borrowed`, it starts no engine of its own. */
export async function loadAgain(
  { source, options, isFast, identity, name, special, chatTemplate }: TokenizerRecipe,
  place: string,
  borrowed?: Promise<Engine>,
): Promise<LoadedTokenizer> {
  const fix = `Every node needs the same files at ${source} as this machine has.`
  try {
    const { special: _, ...read } = await readTokenizerFiles(await openFolder(source), options)
    const files = { ...read, options }
    if ((await identityOf(files, await ownTemplates({ files }))) === identity) {
      const engine = await (borrowed ?? startEngine(files, isFast).then((started) => started.engine))
      const { size, tokens } = engine.vocabulary!
      return createTokenizer({
        name,
        special,
        chatTemplate,
        files,
        engine,
        vocabularySize: size,
        idToToken: (id) => tokens.get(id),
      })
    }
  } catch (error) {
    if (!isInputError(error)) throw error
    const { safe, evidence } = error.split()
    throw new InputError(`The tokenizer cannot be loaded on ${place}. ${safe.split('\n')[0]}`, { evidence, fix })
  }
  throw new InputError(`The tokenizer ${name} on ${place} is not the one that was loaded here.`, { fix })
}
