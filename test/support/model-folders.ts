import { existsSync, readFileSync } from 'node:fs'
import { DATA, folderWith, readJson } from './index.ts'

/** A model's folder with a real tokenizer after `edit`, `config` over its own settings, and any other files. */
export function modelFolder(name, { edit, config = {}, ...others }: { edit?: Function; config?: object } = {}) {
  const from = `${DATA}/tokenizers/${name}`
  const own = existsSync(`${from}/tokenizer_config.json`) ? readJson(`${from}/tokenizer_config.json`) : {}
  let file = readFileSync(`${from}/tokenizer.json`)
  if (edit) {
    const definition = JSON.parse(file.toString())
    edit(definition)
    file = Buffer.from(JSON.stringify(definition))
  }
  const settings = { ...own, tokenizer_class: 'PreTrainedTokenizerFast', ...config }
  return folderWith({ 'tokenizer.json': file, 'tokenizer_config.json': settings, ...others })
}
