import { readFileSync } from 'node:fs'
import { describe, expect, test } from 'vitest'
import {
  conversations,
  chatTemplate,
  corpus,
  loadTokenizer,
  measureTokenizer,
  pythonTokenizer,
  tokenize,
} from 'vitest-llm-data'
import 'vitest-llm-data/setup'
import { releaseSuite } from '../../dist/src/suites/tokenizer-release.js'
import { SERVED } from '../support/gguf.ts'
import {
  codesOf,
  collect,
  DATA,
  editedTokenizer,
  errorCodesOf,
  failure,
  fileWith,
  has,
  jsonLines,
  lastReport,
  PYTHON,
  python,
  run,
  SAMPLE,
  SERVING_PYTHON,
} from '../support/index.ts'
import { checksOf } from '../support/run-suite.ts'

const FOLDER = `${SAMPLE}/tokenizer`
const KOREAN = corpus(`${SAMPLE}/ko.jsonl`)

const OWN = `
import os, time

class Bytes:
    def encode(self, text):
        if "crash" in text:
            os._exit(3)
        if "hang" in text:
            time.sleep(600)
        if "refuse" in text:
            raise ValueError("not this one")
        return [-1] if "minus" in text else list(text.encode())

    def decode(self, ids):
        return bytes(ids)

made = Bytes()

def rust(path):
    import tokenizers
    return tokenizers.Tokenizer.from_file(path)

def nothing():
    pass
`
const own = (name, options = {}) =>
  pythonTokenizer(`${fileWith('own.py', OWN)}:${name}`, { python: PYTHON, ...options })

describe.skipIf(!has.python)("a user's function", () => {
  test.for(['Bytes', 'made'])('%s is anything with encode and decode', async (name) => {
    const tokenizer = await own(name, { eos: 0, name: 'bytes', vocabularySize: 256 })
    expect(tokenizer).toMatchObject({ name: 'bytes', vocabularySize: 256, special: { eos: 0 } })
    expect(await Promise.all(['é\0', '', '\ud83d'].map((text) => tokenizer.encode(text)))).toEqual([
      [195, 169, 0],
      [],
      [239, 191, 189],
    ])
    expect(await measureTokenizer(tokenizer, KOREAN)).toMatchObject({ bytesPerToken: 1, exactDocumentRatio: 1 })
  })

  test.for([
    ['refuse', /rows\.jsonl:2: .*Its encode function raised an error[^]*ValueError: not this one/],
    ['minus', /rows\.jsonl:2: .*Its encode function raised an error[^]*OverflowError/],
    ['crash', /Python ended \(exit code 3\) while it ran .*own\.py:Bytes, in encode/],
  ])('that fails on a text (%s) says so, and goes on afterwards', async ([text, message]) => {
    const tokenizer = await own('Bytes')
    const rows = fileWith('rows.jsonl', jsonLines([{ text: 'fine' }, { text }]))
    expect(await failure(expect(tokenizer).toRoundTrip(corpus(rows)))).toMatch(message as RegExp)
    expect(await tokenizer.encode('a')).toEqual([97])
  })

  test('that hangs is stopped with its check', async () => {
    const tokenizer = await own('Bytes')
    const { engine } = tokenizer[Symbol.for('vitest-llm-data.tokenizer')]
    await expect(engine.encode(['hang'], { signal: AbortSignal.timeout(100) })).rejects.toThrow(/timeout/)
    expect(await tokenizer.encode('a')).toEqual([97])
  })

  test('does not keep a script alive', async () => {
    const script = `import { pythonTokenizer } from 'vitest-llm-data'
      const tokenizer = await pythonTokenizer(process.argv[1], { python: '${PYTHON}' })
      console.log(await tokenizer.encode('a'))
      setTimeout(() => process.exit(7), 20_000).unref()`
    const result = await run(process.execPath, [
      '--input-type=module',
      '-e',
      script,
      `${fileWith('own.py', OWN)}:Bytes`,
    ])
    expect(result).toMatchObject({ status: 0, stdout: '[ 97 ]\n' })
  })

  test('may return a Tokenizer of tokenizers, which is the subject or the baseline of any check', async ({ task }) => {
    const tokenizer = await own('rust', { args: { path: `${FOLDER}/tokenizer.json` }, eos: '<|endoftext|>' })
    const file = await loadTokenizer(FOLDER)
    expect(await measureTokenizer(tokenizer, KOREAN)).toEqual(await measureTokenizer(file, KOREAN))
    await expect(file).toBeCompatibleWith(tokenizer, { on: KOREAN })
    await expect(tokenizer).toBeCompatibleWith(file, { on: KOREAN })
    await expect(tokenizer).toHaveSoundVocabulary({ embeddingSize: 1400 })
    await expect(tokenizer).not.toHaveSoundVocabulary({ embeddingSize: 1399 })
    expect(errorCodesOf(task)).toEqual(['id-beyond-embedding'])
    await expect(tokenizer).not.toBeCompatibleWith(`${SAMPLE}/uncased`)
    expect(errorCodesOf(task)).toContain('token-id-changed')
  })

  test('is refused with a cause', async () => {
    expect(await failure(own('nothing'))).toMatch(/own\.py:nothing returned NoneType, which is no tokenizer/)
    expect(await failure(own('absent'))).toMatch(/does not exist\.\nFix: That file defines: Bytes/)
    expect(await failure(pythonTokenizer('org/name'))).toMatch(
      /no such folder\.\nFix: For a model on the Hub, write hf:/,
    )
    expect(await failure(pythonTokenizer(`${FOLDER}/tokenizer.json`))).toMatch(/is a file\. Name a model's folder/)
    expect(await failure(pythonTokenizer(FOLDER, { addTokens: [] } as never))).toMatch(/pythonTokenizer: .*addTokens/)
  })
})

describe.skipIf(!has.python || !has.slow)('AutoTokenizer', () => {
  const SMOL = `${DATA}/tokenizers/smollm2`

  test('runs what its class builds, which for SmolLM2 is not its file', async ({ task }) => {
    const tokenizer = await pythonTokenizer(SMOL, { python: PYTHON })
    const text = 'In  1999<|im_end|>'
    const ids = await python(
      'from transformers import AutoTokenizer\nresult = AutoTokenizer.from_pretrained(data[0])(data[1]).input_ids',
      [SMOL, text],
    )
    expect(await tokenizer.encode(text)).toEqual(ids)
    expect(tokenizer).toMatchObject({ vocabularySize: 49_152, special: { bos: 1, eos: 2, pad: 2, unk: 0 } })
    await expect(tokenizer).not.toBeCompatibleWith(SMOL, { served: true })
    expect(errorCodesOf(task)).toEqual(['encoding-changed'])
    expect(lastReport(task).metrics).toMatchObject({ differingPrompts: 0 })
    await expect(tokenizer).toHaveSoundChatTemplate()
  })

  test('passes a whole release, and gives the examples of the files', async ({ task }) => {
    const template = readFileSync(`${SAMPLE}/chat/template.jinja`, 'utf8')
    const folder = editedTokenizer((_, config) => (config.chat_template = template))
    const [tokenizer, file] = [await pythonTokenizer(folder, { python: PYTHON }), await loadTokenizer(folder)]
    const suite = releaseSuite({
      tokenizer,
      previous: folder,
      served: { folder },
      against: { uncased: `${SAMPLE}/uncased` },
      on: KOREAN,
      checks: { template: false, ranking: { by: ['ebpb', 'splitCharacterRatio'] } },
    })
    expect((await checksOf(suite)).filter((line) => !line.includes(' passed'))).toEqual([])
    const examples = async (each) =>
      (
        await collect(
          tokenize(conversations(`${SAMPLE}/chat/conversations.jsonl`), { tokenizer: each, format: chatTemplate() }),
        )
      ).map((example) => ({ ...example }))
    expect(await examples(tokenizer)).toEqual(await examples(file))
    await expect(tokenizer).toEncodeDeterministically(KOREAN)
    expect(codesOf(task)).toEqual({})
  })

  test.skipIf(!has.hub)('loads from the Hub', async () => {
    const tokenizer = await pythonTokenizer('hf://google-bert/bert-base-cased', { python: PYTHON })
    await expect(tokenizer).toBeCompatibleWith(`${DATA}/tokenizers/bert-base-cased`)
  })
})

describe.skipIf(!has.serving || !has.shared)('what servers use', () => {
  const made = (name, args) => pythonTokenizer(`${SERVED}:${name}`, { args, python: SERVING_PYTHON })

  test.for([
    ['llama', { path: `${DATA}/gguf/llama-spm.gguf` }, `${DATA}/gguf/llama-spm.gguf`],
    ['llama', { path: `${DATA}/gguf/gpt-2.gguf` }, `${DATA}/gguf/gpt-2.gguf`],
    ['mistral', { name: 'tokenizer.model.v1' }, `${DATA}/tokenizers/mistral-v0.1/tokenizer.model`],
  ])('%s of %o measures as its file does, and has its vocabulary', async ([name, args, path]) => {
    const [tokenizer, file] = [await made(name, args), await loadTokenizer(path as string)]
    const text = [...(await collect(KOREAN)), `=${'='.repeat(200)} a . b`]
    expect(await measureTokenizer(tokenizer, text)).toEqual(await measureTokenizer(file, text))
    expect(tokenizer.special).toEqual(file.special)
    await expect(tokenizer).toHaveSoundVocabulary()
  })
})
