import { isRecord } from '../core/values.js'
import { NO_CONFIG, readModelSettings } from './files/config.js'
import { partsOf, sourceOf, type LoadedTokenizer } from './tokenizer.js'

export interface ContextLength {
  tokens: number
  /** Where it is stated, in words. */
  source: string
}

const KEYS = ['max_position_embeddings', 'n_positions', 'max_seq_len', 'seq_length']
/** transformers writes 1e30 for a limit that is not known. */
const isLimit = (value: unknown): value is number =>
  Number.isInteger(value) && (value as number) > 0 && (value as number) < 1e9

/** The most tokens that the model beside a tokenizer takes. Undefined if its files do not say. */
export async function contextLengthOf(tokenizer: LoadedTokenizer): Promise<ContextLength | undefined> {
  const { settings = NO_CONFIG.settings, folder, gguf } = sourceOf(partsOf(tokenizer))
  if (isLimit(gguf?.contextLength)) return { tokens: gguf.contextLength, source: 'context_length in the GGUF' }
  if (settings === NO_CONFIG.settings) return undefined
  const model = folder ? await readModelSettings(folder) : {}
  const key = KEYS.find((each) => isLimit(model[each]))
  const stated = settings.model_max_length
  const ofTokenizer = isLimit(stated) ? { tokens: stated, source: 'model_max_length' } : undefined
  if (!key) return ofTokenizer
  const ofModel = { tokens: model[key] as number, source: `${key} in config.json` }
  // With scaled positions, some models state the length before scaling, and only their tokenizer that after.
  const isScaled = [model.rope_scaling, model.rope_parameters].some((rope) => isRecord(rope) && 'factor' in rope)
  return isScaled && ofTokenizer && ofTokenizer.tokens > ofModel.tokens ? ofTokenizer : ofModel
}
