import { existsSync, statSync } from 'node:fs'
import { resolve } from 'node:path'
import { fileURLToPath } from 'node:url'
import { dependOn } from '../../core/dependencies.js'
import { InputError, UsageError } from '../../core/errors.js'
import { checkArgument, checkOptions, is } from '../../core/options.js'
import { isHubAddress, parseHubAddress } from '../../io/hub/address.js'
import { displayPath, searchFolder, toPath } from '../../io/paths.js'
import { PythonCalls, type Mishap } from '../../io/python/calls.js'
import { died, raised, refused, type BridgeState } from '../../io/python/failures.js'
import { isTarget, PYTHON_RULES, targetOf, type PythonOptions, type Target } from '../../io/python/target.js'
import { load, TOKENIZER_RULES, type TokenizerOptions } from '../load.js'
import type { SpecialTokens } from '../special.js'
import { createTokenizer, type Tokenizer } from '../tokenizer.js'
import { pythonParts } from './parts.js'
import type { Calls } from './protocol.js'
import { Session } from './session.js'

export interface PythonTokenizerOptions
  extends PythonOptions, SpecialTokens, Pick<TokenizerOptions, 'name' | 'chatTemplate' | 'vocabularySize'> {}

const CALLER = 'pythonTokenizer'
const PACKAGE = fileURLToPath(new URL('./llm_data_tokenizer', import.meta.url))
const EXAMPLE = 'serve.py:make_tokenizer'

/** What `AutoTokenizer` loads from a folder or an `hf://` address, or what a Python function returns. */
export async function pythonTokenizer(source: string | URL, options: PythonTokenizerOptions = {}): Promise<Tokenizer> {
  checkArgument(CALLER, 'the source', source, is.path)
  const { bos, eos, pad, unk, name, chatTemplate, vocabularySize } = TOKENIZER_RULES
  checkOptions(CALLER, options, { ...PYTHON_RULES, bos, eos, pad, unk, name, chatTemplate, vocabularySize })
  const { python, args, env, cwd, ...own } = options
  const how = { python, args, env, cwd }
  const { target, folder, pretrained } = isTarget(source)
    ? { target: targetOf(CALLER, source, how, EXAMPLE), folder: undefined, pretrained: undefined }
    : await autoTokenizer(toPath(source), how)
  const request = { package: PACKAGE, pretrained }
  const session = new Session(() => new PythonCalls<Calls>(target, how, request, explain))
  return load(createTokenizer(await pythonParts(target.description, session, folder)), own)
}

async function autoTokenizer(
  source: string,
  options: PythonOptions,
): Promise<{ target: Target; folder: string; pretrained: object }> {
  const auto = targetOf(CALLER, 'transformers:AutoTokenizer', options, EXAMPLE)
  const target = (shown: string): Target => ({ ...auto, description: `AutoTokenizer(${shown})` })
  if (isHubAddress(source)) {
    const { repo, revision, path } = parseHubAddress(source)
    return { target: target(source), folder: source, pretrained: { name: repo, revision, subfolder: path } }
  }
  const folder = resolve(auto.cwd, source)
  dependOn(folder)
  if (!existsSync(folder)) {
    throw new InputError('There is no such folder.', {
      location: { file: displayPath(folder) },
      fix: `For a model on the Hub, write hf://owner/name. For a function, write '${EXAMPLE}'.`,
    })
  }
  if (!statSync(folder).isDirectory())
    throw new UsageError(
      `${CALLER}: ${displayPath(folder)} is a file. Name a model's folder, or a function as in '${EXAMPLE}'.`,
    )
  for (const file of await searchFolder(folder, '*.{json,txt,model,jinja,py}')) dependOn(resolve(folder, file))
  return { target: target(displayPath(folder)), folder, pretrained: { name: folder } }
}

function explain(mishap: Mishap, state: BridgeState): Error {
  if (mishap.kind === 'death') return died(mishap.how, state)
  if (mishap.kind === 'error') return raised(mishap, state)
  return refused(mishap, state, (type) => ({
    tokenizer: [
      `returned ${type}, which is no tokenizer.`,
      'Return one of transformers, tokenizers, llama-cpp-python or mistral-common, or any object with encode and decode.',
    ],
  }))
}
