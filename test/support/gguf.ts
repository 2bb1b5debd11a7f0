import { existsSync } from 'node:fs'
import { fileWith, python, readJson, SERVING_PYTHON } from './index.ts'

export const SERVED = 'test/python/served.py'

/** Runs Python code that has test/python/served.py as `served`. */
export function serving(code, data: unknown = null) {
  const program = `sys.path.insert(0, 'test/python')\nsys.dont_write_bytecode = True\nimport served\n${code}`
  return python(program, data, {}, SERVING_PYTHON)
}

const word = (value) => Buffer.from(Uint32Array.of(value).buffer)
const size = (value) => Buffer.from(BigUint64Array.of(BigInt(value)).buffer)
const text = (value) => Buffer.concat([size(Buffer.byteLength(value)), Buffer.from(value)])

function typed(key, value): [number, Buffer] {
  if (typeof value === 'string') return [8, text(value)]
  if (typeof value === 'boolean') return [7, Buffer.of(Number(value))]
  if (!Array.isArray(value)) return [4, word(value)]
  const list = (type, body): [number, Buffer] => [9, Buffer.concat([word(type), size(value.length), body])]
  if (typeof value[0] === 'string') return list(8, Buffer.concat(value.map(text)))
  return key.endsWith('scores')
    ? list(6, Buffer.from(Float32Array.from(value).buffer))
    : list(5, Buffer.from(Int32Array.from(value).buffer))
}

/** A GGUF without tensors. A key without a dot is one of `tokenizer.ggml`. */
export function ggufBytes(keys) {
  const entries = Object.entries({ 'general.architecture': 'llama', ...keys }).filter(
    ([, value]) => value !== undefined,
  )
  const pairs = entries.flatMap(([key, value]) => {
    const [type, body] = typed(key, value)
    return [text(key.includes('.') ? key : `tokenizer.ggml.${key}`), word(type), body]
  })
  return Buffer.concat([Buffer.from('GGUF'), word(3), size(0), size(entries.length), ...pairs])
}

export function ggufWith(keys) {
  return fileWith('model.gguf', ggufBytes(keys))
}

/** The keys of a sound export of a folder with a byte-level BPE. */
export function keysOf(folder, pre) {
  const { model, added_tokens: added } = readJson(`${folder}/tokenizer.json`)
  const config = existsSync(`${folder}/tokenizer_config.json`) ? readJson(`${folder}/tokenizer_config.json`) : {}
  const [tokens, types]: [string[], number[]] = [[], []]
  for (const [token, id] of Object.entries<number>(model.vocab)) [tokens[id], types[id]] = [token, 1]
  for (const { id, content, special } of added) [tokens[id], types[id]] = [content, special ? 3 : 4]
  const idOf = (token) => (token ? tokens.indexOf(token) : undefined)
  return {
    model: 'gpt2',
    pre,
    tokens,
    token_type: types,
    merges: model.merges.map((merge) => [merge].flat().join(' ')) as string[],
    bos_token_id: idOf(config.bos_token),
    eos_token_id: idOf(config.eos_token),
    add_bos_token: false,
    'tokenizer.chat_template': config.chat_template as string | undefined,
  }
}
