import { existsSync } from 'node:fs'
import { basename, dirname } from 'node:path'
import type { Answer, Request } from '../../core/calls.js'
import { InputError } from '../../core/errors.js'
import { isHubAddress } from '../../io/hub/address.js'
import { objectOf, openFolder } from '../../tokenizers/files/folder.js'
import { findModel } from './files.js'
import { ModelProcess, RuntimeFailure } from './process.js'
import { POOLINGS, type Pooling, type SentenceCalls, type SentenceFiles } from './sentence-protocol.js'

const HOST = new URL('./sentence-host.js', import.meta.url).href
const HUB_NAME = /^\w[\w.-]*\/\w[\w.-]*(@[^/]+)?$/
const NEEDED = ['config.json', 'tokenizer.json', 'tokenizer_config.json']
const CONVERTED = 'Name a sentence model that was converted for transformers.js, such as Xenova/all-MiniLM-L6-v2.'

/** A model that embeds texts, through transformers.js, and finds those that are alike. */
export class SentenceModel {
  private readonly host: ModelProcess<SentenceCalls>

  constructor(
    private readonly source: string,
    private readonly signal: AbortSignal | undefined,
  ) {
    this.host = new ModelProcess(signal, HOST)
  }

  /** Nothing is downloaded unless it can be run. */
  async load(pooling: Pooling | undefined): Promise<void> {
    if (!(await this.ask('isInstalled', null)))
      throw new InputError('embeddings needs the package @huggingface/transformers, which is not installed.', {
        fix: 'Run `npm install --save-dev @huggingface/transformers`.',
      })
    await this.ask('load', await findFiles(this.source, pooling, this.signal))
  }

  async ask<K extends keyof SentenceCalls>(
    name: K,
    request: Request<K, SentenceCalls>,
  ): Promise<Answer<K, SentenceCalls>> {
    try {
      return await this.host.ask(name, request)
    } catch (error) {
      if (!(error instanceof RuntimeFailure)) throw error
      throw new InputError('transformers.js cannot run this model.', {
        location: { file: this.source },
        evidence: error.message,
        fix: error.outOfMemory ? 'Use a smaller or a quantized one.' : CONVERTED,
      })
    }
  }

  stop(): Promise<void> {
    return this.host.stop()
  }
}

/** They are fetched by our own client, so that the Hub's settings and cache hold. transformers.js reads them from disk. */
async function findFiles(given: string, chosen: Pooling | undefined, signal?: AbortSignal): Promise<SentenceFiles> {
  const isName = HUB_NAME.test(given) && !given.endsWith('.onnx') && !existsSync(dirname(given))
  const source = isName ? `hf://${given}` : given
  const { file } = await findModel(source, signal)
  const folder = folderOf(file)
  const beside = await openFolder(!isHubAddress(source) ? folder : source.endsWith('.onnx') ? folderOf(source) : source)
  for (const name of NEEDED) {
    const found = await beside.read(name)
    if (!found) throw new InputError(`The model has no ${name}.`, { location: { file: beside.source }, fix: CONVERTED })
    objectOf(found)
  }
  const settingsIn = async (name: string): Promise<Record<string, unknown>> => {
    const found = await beside.readOptional(name)
    return found ? objectOf(found) : {}
  }
  const { max_seq_length: maxTokens } = await settingsIn('sentence_bert_config.json')
  const pooling = chosen ?? statedPooling(await settingsIn('1_Pooling/config.json'), beside.source)
  return { folder, file, pooling, maxTokens: typeof maxTokens === 'number' ? maxTokens : undefined }
}

/** The model's folder, which is above `onnx`. */
function folderOf(file: string): string {
  return basename(dirname(file)) === 'onnx' ? dirname(dirname(file)) : dirname(file)
}

/** sentence-transformers writes `pooling_mode: 'cls'`, and earlier wrote `pooling_mode_cls_token: true`. */
function statedPooling(settings: Record<string, unknown>, source: string): Pooling {
  const flags = Object.keys(settings).filter((key) => key.startsWith('pooling_mode_') && settings[key] === true)
  const modes = [settings.pooling_mode ?? flags.map((key) => key.split('_')[2])].flat()
  const pooling = modes.length === 0 ? 'mean' : POOLINGS.find((each) => modes.length === 1 && each === modes[0])
  if (pooling) return pooling
  throw new InputError(`The model states a pooling other than ${POOLINGS.join(', ')}.`, {
    location: { file: source },
    fix: "Choose the nearest: embeddings: { model, pooling: 'mean' }.",
  })
}
