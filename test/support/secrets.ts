// Made when a test runs, so that the repository holds nothing that looks like a credential.
import { createHash, createPrivateKey, generateKeyPairSync } from 'node:crypto'

const LETTERS = 'ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz'
const ALPHANUMERIC = `${LETTERS}0123456789`

function drawn(seed, length, alphabet = ALPHANUMERIC) {
  const bytes = createHash('shake256', { outputLength: length }).update(`${seed} ${length}`).digest()
  return Array.from(bytes, (byte) => alphabet[byte % alphabet.length]).join('')
}

/** By the kind that a finding names. */
export function credentials(seed = 0): [kind: string, secret: string, line?: string][] {
  const [aws, password] = [drawn(seed, 40), drawn(seed, 14)]
  return [
    ['a GitHub token', `ghp_${drawn(seed, 36)}`],
    ['a Hugging Face token', `hf_${drawn(seed, 34, LETTERS)}`],
    ['an OpenAI key', `sk-${drawn(seed, 20)}T3BlbkFJ${drawn(seed + 1, 20)}`],
    ['an Anthropic key', `sk-ant-api03-${drawn(seed, 93)}AA`],
    ["a model provider's key", `sk-${drawn(seed, 32, '0123456789abcdef')}`],
    ['a Google API key', `AIza${drawn(seed, 35)}`],
    ['a Slack token', `xoxb-${drawn(seed, 12, '0123456789')}-${drawn(seed, 24)}`],
    ['an npm token', `npm_${drawn(seed + 2, 36)}`],
    ['an AWS key id', `AKIA${drawn(seed, 16, 'ABCDEFGHIJKLMNOPQRSTUVWXYZ234567')}`],
    ['an AWS secret key', aws, `aws_secret_access_key = ${aws}`],
    ['a password in a URL', password, `postgres://ferry:${password}@db1.obanferries.net:5432/boats`],
    ['a password in a URL', password, `redis://:${password}@10.2.7.31:6379`],
  ]
}

export function privateKeys() {
  const { privateKey } = generateKeyPairSync('ec', { namedCurve: 'P-256' })
  const short = generateKeyPairSync('ed25519').privateKey.export({ type: 'pkcs8', format: 'pem' })
  const locked = { cipher: 'aes-128-cbc', passphrase: 'ferry' }
  const rsa = createPrivateKey(
    generateKeyPairSync('rsa', { modulusLength: 1024 }).privateKey.export({ type: 'pkcs1', format: 'pem' }),
  )
  return [
    rsa.export({ type: 'pkcs1', format: 'pem' }),
    rsa.export({ type: 'pkcs1', format: 'pem', ...locked }),
    privateKey.export({ type: 'sec1', format: 'pem' }),
    privateKey.export({ type: 'pkcs8', format: 'pem', ...locked }),
    short,
  ].map(String)
}

/** The check digits are python-stdnum's. */
export const PERSONAL: [kind: string, text: string][] = [
  ['an email address', 'morag.macinnes@obanferries.net'],
  ['a payment card number', '4539 1488 0343 6467'],
  ['a payment card number', '5425-2334-3010-9903'],
  ['a payment card number', '3742 454554 00126'],
  ['an IBAN', 'DE44 5001 0517 5407 3249 31'],
  ['an IBAN', 'GB82BARC20038047182956'],
  ['an IBAN', 'NO93 8601 1117 947'],
  ['a US social security number', '536-22-8714'],
  ['a Korean resident registration number', '850317-1284629'],
  ['a Chinese resident identity number', '320106198405172834'],
  ['a phone number', '(415) 873-2046'],
  ['a phone number', '010-4827-1935'],
  ['a phone number', '+33 6 48 27 19 35'],
]
