import { gzipSync } from 'node:zlib'
import { describe, expect, test } from 'vitest'
import { corpus, loadTokenizer } from 'vitest-llm-data'
import { collect, failure, fileWith, folderWith, has, python } from '../support/index.ts'

const read = (name, content, options = {}) => collect(corpus(fileWith(name, content), options))
const utf16 = (text) => Buffer.from(text, 'utf16le')

describe.skipIf(!has.python)('text that Python encoded', () => {
  test.for([
    ['utf-8-sig', 'café \ufffd 😀'],
    ['utf-16', '한국어 \ufffd 😀'],
    ['utf-16-le', '한국어 😀'],
    ['utf-16-be', '한국어 😀'],
    ['ascii', 'plain'],
    ['latin-1', 'café'],
    ['cp1251', 'Привет'],
    ['windows-1252', '“café” €'],
    ['cp932', 'こんにちは①'],
    ['euc_jp', 'こんにちは'],
    ['cp936', '你好'],
    ['gb18030', '你好 \ufffd 😀'],
    ['cp949', '똠방각하'],
    ['cp950', '你好'],
  ])('reads back from %s, across chunks', async ([encoding, line]) => {
    const lines = Array.from({ length: 20_000 }, (_, i) => `${line} ${i}`)
    const hex = await python(`result = data["text"].encode(data["encoding"]).hex()`, {
      text: lines.join('\n'),
      encoding,
    })
    expect(await read('a.txt', Buffer.from(hex, 'hex'), { encoding })).toEqual(lines)
  })
})

describe('bytes that are not valid', () => {
  const sound = '한 \ufffd 😀\n'.repeat(30_000)
  const utf8 = Buffer.concat([Buffer.from(`${sound}ab`), Buffer.of(0xff), Buffer.from(`\n${sound}`)])

  test.for([
    ['utf-8', utf8, undefined],
    ['utf-8', gzipSync(utf8), undefined],
    ['utf-16le', utf16(`\ufeff${sound}ab\ud800\n${sound}`), undefined],
    ['cp949', Buffer.from(`${'\xb0\xa1\n'.repeat(30_000)}ab\xb0\n`, 'latin1'), 'cp949'],
    ['windows-1252', Buffer.from(`${'\xe9\xe9\n'.repeat(30_000)}ab\x81\n`, 'latin1'), 'windows-1252'],
  ] as const)('in %s are found on their line, and a stored U+FFFD is text: %#', async ([name, bytes, encoding]) => {
    expect(await failure(read('a.txt', bytes, { encoding }))).toContain(
      `a.txt:30001: This line holds bytes that are not valid ${name}.\n  They follow "ab".`,
    )
  })

  test('in the settings of a dataset card are found on their line', async () => {
    const card = Buffer.from('---\nconfigs:\n- config_name: caf\xe9\n---\n', 'latin1')
    const folder = folderWith({ 'README.md': card, 'train.jsonl': '{"text": "a"}\n' })
    expect(await failure(collect(corpus(folder, { split: 'train' })))).toContain('README.md:3: This line holds bytes')
  })
})

describe('what cannot be known from a byte order mark is refused', () => {
  const UNMARKED = 'This file is full of zero bytes: it is UTF-16 without a byte order mark'

  test.for([
    ['a.jsonl', '{"text": "one"}\n', {}],
    ['a.csv', 'text\none\n', {}],
    ['a.txt', 'one\ntwo\n', { format: 'text' }],
  ] as const)('%s in UTF-16 without one', async ([name, text, options]) => {
    for (const bytes of [utf16(text), utf16(text).swap16()])
      expect(await failure(read(name, bytes, options))).toContain(`${name}: ${UNMARKED}`)
  })

  test('a dataset card or a tokenizer in UTF-16 without one', async () => {
    const folder = folderWith({ 'README.md': utf16('---\nconfigs: []\n---\n'), 'train.jsonl': '{"text": "a"}\n' })
    expect(await failure(collect(corpus(folder, { split: 'train' })))).toContain(`README.md: ${UNMARKED}`)
    expect(await failure(loadTokenizer(fileWith('vocab.txt', utf16('[UNK]\na\n'))))).toContain(`vocab.txt: ${UNMARKED}`)
  })

  test.for(['fffe000061000000', '0000feff00000061'])('UTF-32: %s', async (hex) => {
    expect(await failure(read('a.txt', Buffer.from(hex, 'hex')))).toContain('a.txt: This is UTF-32 text')
  })
})

test('an unknown encoding is misuse', async () => {
  await expect(read('a.txt', 'a', { encoding: 'hex' })).rejects.toMatchObject({ name: 'UsageError' })
})
