import { InputError, isInputError, UsageError } from '../../core/errors.js'
import { plural } from '../../core/numbers.js'
import { templateOf } from '../../templates/jinja/index.js'
import { ENCODING_NAMES } from '../../tokenizers/files/encodings.js'
import { load, type TokenizerOptions } from '../../tokenizers/load.js'
import type { Flags } from '../arguments.js'
import { Code, commented } from '../code.js'
import { addPreset, type Job } from './shared.js'

/** An id, a token's text, or null for `none`. */
export function eosOf(flags: Flags): number | string | null | undefined {
  const eos = flags.get('eos')
  return eos === 'none' ? null : /^\d+$/.test(eos ?? '') ? Number(eos) : eos
}

/** `probeTemplate`: there are no conversations to try its chat template on. */
export async function addTokenizer(
  job: Job,
  { path, template, probeTemplate }: { path: string; template: string | undefined; probeTemplate: boolean },
): Promise<Job['tokenizer']> {
  const { flags, survey, file } = job
  if (/(^|\/)(tokenizer_config|special_tokens_map)\.json$/.test(path))
    throw new UsageError(`${path} holds only a tokenizer's settings. Name its folder.`)
  const lowercase = flags.oneOf('lowercase', ['true', 'false'])
  const options: TokenizerOptions = {
    eos: eosOf(flags) ?? undefined,
    addTokens: flags.get('addTokens')?.split(','),
    lowercase: lowercase && lowercase === 'true',
    encoding: flags.oneOf('tiktoken', ENCODING_NAMES),
    chatTemplate: template,
  }
  const loaded = await load(path, options).catch(nameTiktokenFlag)
  const hasTemplate = (await templateOf(loaded)) !== undefined
  const { eos } = loaded.special
  survey.begin('Tokenizer', path)
  const facts = [
    plural(loaded.vocabularySize!, 'token'),
    eos === undefined ? 'no known EOS' : `EOS id ${eos}`,
    template ? `the chat template ${template}` : hasTemplate ? 'a chat template' : 'no chat template',
  ]
  survey.say(`${facts.join(', ')}.`)

  const code = file.declare('tokenizer', new Code(`await ${file.call('loadTokenizer', path, options).text}`), loaded)
  const onConversations = commented(
    false,
    'This model is yet to be trained, so its template is checked on the conversations.',
  )
  await addPreset(job, 'describeTokenizerRelease', 'tokenizer', {
    tokenizer: code,
    checks: hasTemplate && !probeTemplate ? { template: onConversations } : undefined,
  })
  return { loaded, code, hasTemplate }
}

/** A tokenizer's `encoding` is --tiktoken, as --encoding is that of text files. */
function nameTiktokenFlag(error: unknown): never {
  if (!isInputError(error) || !error.details.options?.includes('encoding')) throw error
  throw new InputError(error.problem, { ...error.details, options: ['tiktoken'] })
}
