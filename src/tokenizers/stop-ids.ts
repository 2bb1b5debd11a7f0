import { InputError } from '../core/errors.js'
import { readSettings, tokenIdsIn } from './files/config.js'
import { objectOf } from './files/folder.js'
import { partsOf, sourceOf, type LoadedTokenizer } from './tokenizer.js'

export interface StopIds {
  ids: number[]
  /** Where they are stated, in words. */
  source: string
  /** Those of them at which llama.cpp stops because of their text, whatever a file says. */
  byName?: number[]
}

export const GENERATION_FILE = 'generation_config.json'
export const EOS_SOURCE = "the tokenizer's EOS"

/** What each place says. `generation` is undefined where there is no such file. */
export async function statedStopIds(
  tokenizer: LoadedTokenizer,
): Promise<{ generation: StopIds | undefined; model: StopIds; eos: StopIds }> {
  const { folder, gguf } = sourceOf(partsOf(tokenizer))
  function idsIn(source: string, stated: Record<string, unknown>): StopIds {
    const ids = tokenIdsIn(stated, 'eos')
    if (ids.every((id) => Number.isSafeInteger(id))) return { ids: ids as number[], source }
    throw new InputError(`eos_token_id in the ${source} of ${tokenizer.name} is neither an id nor a list of ids.`, {
      fix: 'Correct it.',
    })
  }
  const file = await folder?.readOptional(GENERATION_FILE)
  return {
    generation: gguf?.stops ?? (file && idsIn(GENERATION_FILE, objectOf(file))),
    model: idsIn('config.json', folder ? await readSettings(folder, 'config.json') : {}),
    eos: idsIn(EOS_SOURCE, { eos_token_id: tokenizer.special.eos }),
  }
}

/** Those at which `generate()` stops. A `generation_config.json` that names none leaves it with none. */
export async function releasedStopIds(tokenizer: LoadedTokenizer): Promise<StopIds> {
  const { generation, model, eos } = await statedStopIds(tokenizer)
  return generation ?? (model.ids.length > 0 ? model : eos)
}
