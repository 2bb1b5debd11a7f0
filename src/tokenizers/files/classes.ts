import { quote } from '../../core/quote.js'
import { CLASS_OF_MODEL_TYPE, shortName } from './auto-class.js'
import { readConfig, readSettings, type ModelConfig } from './config.js'
import { refusal, USE_JSON } from './conversion.js'
import { familyOf, type Family } from './families.js'
import type { ModelFile, ModelFolder } from './folder.js'

/** The configuration beside a bare vocabulary, and the family that it names, if it names one. */
export async function readFamily(
  file: ModelFile,
  folder: ModelFolder,
  families: Family[],
): Promise<{ config: ModelConfig; family: Family | undefined; autoClass: string | undefined }> {
  const config = await readConfig(folder)
  const stated = config.settings.tokenizer_class ? config.settings : await readSettings(folder, 'config.json')
  const key = stated.tokenizer_class ? 'tokenizer_class' : 'model_type'
  const name = stated[key]
  if (typeof name !== 'string') return { config, family: undefined, autoClass: undefined }
  const autoClass = key === 'model_type' ? CLASS_OF_MODEL_TYPE.get(name) : shortName(name)
  const family = familyOf(autoClass)
  if (family && families.includes(family)) return { config, family, autoClass }
  throw refusal(file, `Its ${key} is ${quote(name)}, whose way of splitting text we cannot reproduce.`, USE_JSON)
}
