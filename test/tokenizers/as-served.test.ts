// Our reading of a GGUF and of a tekken.json, against the programs that serve them.
import { readdirSync, readFileSync } from 'node:fs'
import { describe, expect, test } from 'vitest'
import { loadTokenizer } from 'vitest-llm-data'
import { PRE_TOKENIZERS } from '../../dist/src/tokenizers/files/gguf/pre-tokenizers.js'
import { releasedStopIds } from '../../dist/src/tokenizers/stop-ids.js'
import { inByteLevel, BYTE_CHARACTERS } from '../../src/tokenizers/spelling.ts'
import { ggufWith, serving } from '../support/gguf.ts'
import { hardStrings } from '../support/hard-text.ts'
import { DATA, has, shuffled } from '../support/index.ts'

const UDHR = `${DATA}/text/parallel/udhr`
const udhr = () => readdirSync(UDHR).map((name) => readFileSync(`${UDHR}/${name}`, 'utf8'))
const hard = (count, special: string[] = []) => hardStrings(count, special).map((text) => Buffer.from(text).toString())

function idsOf(tokenizer, texts, addSpecialTokens) {
  return Promise.all(texts.map(async (text) => (await tokenizer.encode(text, { addSpecialTokens })).join()))
}

async function differing(tokenizer, texts, expected, addSpecialTokens = false) {
  const ids = await idsOf(tokenizer, texts, addSpecialTokens)
  expect(expected).toHaveLength(texts.length)
  return texts.filter((_, i) => ids[i] !== expected[i].join())
}

describe.skipIf(!has.shared).each(['gpt-2', 'llama-spm'])('%s.gguf', (name) => {
  const path = `${DATA}/gguf/${name}.gguf`

  test("gives the ids of llama.cpp's own test", async () => {
    const texts = readFileSync(`${path}.inp`, 'utf8').split('\n__ggml_vocab_test__\n').slice(0, -1)
    const lines = readFileSync(`${path}.out`, 'utf8').split('\n').slice(0, -1)
    const ids = lines.map((line) => line.match(/\d+/g) ?? [])
    expect(await differing(await loadTokenizer(path), texts, ids)).toEqual([])
  })

  test.skipIf(!has.serving)('gives those of llama-cpp-python on the UDHR and on hard strings', async () => {
    const texts = [...udhr(), ...hard(3000, ['<s>', '</s>', '<unk>', '<|endoftext|>'])]
    const ids = await serving('result = served.llama_ids(*data, special=True)', [path, texts])
    expect(await differing(await loadTokenizer(path), texts, ids, true)).toEqual([])
  })
})

/** Any two bytes that meet may merge, in a random order, so that a wrong cut shows. Some words have a token and no merge. */
function revealing(texts) {
  const pairs = new Set<string>()
  for (const text of texts) {
    const bytes = inByteLevel(Buffer.from(text))
    for (let i = 1; i < bytes.length; i++) pairs.add(`${bytes[i - 1]} ${bytes[i]}`)
  }
  const merges = shuffled([...pairs], 1)
  const tokens = ['<s>', ...BYTE_CHARACTERS, ...merges.map((merge) => merge.replace(' ', '')), 'the', 'Ġthe', 'end']
  return {
    model: 'gpt2',
    tokens,
    merges,
    token_type: tokens.map((_, id) => (id ? 1 : 3)),
    bos_token_id: 0,
    eos_token_id: 0,
  }
}

describe.skipIf(!has.serving)('llama.cpp', () => {
  // conda-forge's build is from August 2025. Since then marks have become letters for some names, `~` a symbol, GLM's
  // words whole, and Pixtral's pattern Tekken's.
  const CHANGED_SINCE = {
    tekken: /\p{M}/u,
    'gpt-4o': /\p{M}/u,
    llama4: /\p{M}/u,
    'deepseek-v3': /~/,
    'hunyuan-dense': /~/,
    glm4: /the|end/,
    pixtral: /^/,
  }

  test('cuts text as we do under every name that both know', async () => {
    // Its tables are of Unicode 15.
    const texts = hard(700, ['<s>']).filter((text) => !/[\u{10000}-\u{1efff}\u1c89\u088f]|\u1acf/u.test(text))
    const keys = revealing(texts)
    const paths = Object.fromEntries([...PRE_TOKENIZERS.keys()].map((pre) => [pre, ggufWith({ ...keys, pre })]))
    const known = await serving(
      `result = {}
for pre, path in data[0].items():
    try:
        result[pre] = served.llama_ids(path, data[1], special=True)
    except ValueError:
        pass`,
      [paths, texts],
    )
    expect(Object.keys(known).length).toBeGreaterThan(50)
    const ours = new Map()
    for (const [pre, expected] of Object.entries<number[][]>(known)) {
      const family = PRE_TOKENIZERS.get(pre)
      if (!ours.has(family)) ours.set(family, await idsOf(await loadTokenizer(paths[pre]!), texts, true))
      const others = texts.filter((_, i) => ours.get(family)[i] !== expected[i]!.join())
      expect
        .soft(
          others.filter((text) => !CHANGED_SINCE[pre]?.test(text)),
          pre,
        )
        .toEqual([])
    }
  })

  test('stops at the same ids, and finds the same tokens whole, whatever their type', async () => {
    const named = [
      '<|im_end|>',
      '<|eot_id|>',
      '<|fim_pad|>',
      '<|file_sep|>',
      '<|fim_prefix|>',
      '<|im_start|>',
      '<|stop|>',
      '<x>',
    ]
    const base = revealing(['a'])
    const tokens = [...base.tokens, ...named]
    const token_type = [...base.token_type, 1, 4, 1, 3, 1, 1, 3, 4]
    const path = ggufWith({
      ...base,
      merges: ['t h'],
      tokens: [...tokens, 'th'],
      token_type: [...token_type, 1],
      pre: 'gpt-2',
      eom_token_id: tokens.indexOf('<|stop|>'),
    })
    const [stops, ids] = await serving('result = served.llama_stops(data[0]), served.llama_ids(*data)', [path, named])
    const tokenizer = await loadTokenizer(path)
    expect(stops).toHaveLength(6)
    expect((await releasedStopIds(tokenizer as never)).ids.sort((a, b) => a - b)).toEqual(stops)
    expect(await differing(tokenizer, named, ids)).toEqual([])
  })
})

test.skipIf(!has.serving || !has.shared)('a tekken.json gives the ids of mistral-common', async () => {
  const texts = [...udhr(), ...hard(3000, ['<s>', '[INST]', '<SPECIAL_20>'])]
  const { path, ids, size, special, names } = await serving(
    `own = served.mistral().instruct_tokenizer.tokenizer
result = {
    "path": str(own.file_path),
    "ids": [own.encode(text, bos=True, eos=False) for text in data],
    "size": own.n_words,
    "special": {"bos": own.bos_id, "eos": own.eos_id, "pad": own.pad_id, "unk": own.unk_id},
    "names": [own.id_to_piece(id) for id in range(1000)],
}`,
    texts,
  )
  const tokenizer = await loadTokenizer(path)
  expect(await differing(tokenizer, texts, ids, true)).toEqual([])
  expect(tokenizer).toMatchObject({ vocabularySize: size, special })
  expect(names.map((_, id) => tokenizer.idToToken(id))).toEqual(names)
  expect(await tokenizer.decode(ids[0], { skipSpecialTokens: true })).toBe(texts[0])
})
