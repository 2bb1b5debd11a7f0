import { open, readdir } from 'node:fs/promises'
import { basename } from 'node:path'
import { formatByName } from '../io/detect.js'
import { isHubAddress, parseHubAddress } from '../io/hub/address.js'
import { toPath } from '../io/paths.js'

const TOKENIZER_FILE = /(tokenizer\.json|tekken\.json|vocab\.(json|txt)|merges\.txt|\.(model(\.v\d+)?|spm|tiktoken))$/
const GGUF = /\.gguf$/i
const DATA_FILE = /\.(jsonl|ndjson|csv|tsv|parquet|arrow|gz|zstd?|idx|npy|ds|mds)$|^(train|val|test)\.\w+$/i

/** Undefined unless the path is a tokenizer. `beside` are the data files in its folder. */
export async function asTokenizerPath(given: string): Promise<{ beside: string[] } | undefined> {
  if (isHubAddress(given)) {
    const { type, path } = parseHubAddress(given)
    const isModel = type === 'models' && !formatByName(path) && !/\.(bin|idx|npy)$|\*/.test(path)
    return isModel || TOKENIZER_FILE.test(path) || GGUF.test(path) ? { beside: [] } : undefined
  }
  const path = toPath(given)
  const names = await readdir(path).catch(() => undefined)
  if (names) {
    return names.some((name) => TOKENIZER_FILE.test(name))
      ? { beside: names.filter((name) => DATA_FILE.test(name)) }
      : undefined
  }
  const isNamedSo =
    TOKENIZER_FILE.test(path) || GGUF.test(path) || /^(tokenizer_config|special_tokens_map)\.json$/.test(basename(path))
  return isNamedSo || (path.endsWith('.json') && (await startsAsTokenizer(path))) ? { beside: [] } : undefined
}

/** A file that cannot be read is left to the reader of data, which says why. */
async function startsAsTokenizer(path: string): Promise<boolean> {
  const file = await open(path).catch(() => undefined)
  if (!file) return false
  try {
    const { buffer, bytesRead } = await file.read(Buffer.alloc(4096))
    return /^\s*\{[^]*[{,]\s*"(added_tokens|pre_tokenizer|default_num_special_tokens)"\s*:/.test(
      buffer.toString('utf8', 0, bytesRead),
    )
  } finally {
    await file.close()
  }
}
