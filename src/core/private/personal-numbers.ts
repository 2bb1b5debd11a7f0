// Numbers that belong to a person. Where one has a checksum it must hold, and what manuals print is left out.
import { sum } from '../numbers.js'

interface NumberRule {
  kind: string
  pattern: RegExp
  /** `before` is the text that leads up to it. */
  isReal(found: string, before: string): boolean
}

const digitsOf = (found: string): string => found.replace(/\D/g, '')
const weighted = (digits: string, weights: number[]): number =>
  weights.reduce((total, by, i) => total + by * Number(digits[i]), 0)

/** Not a part of a word, a longer number, a fraction, a sum or an address. */
const alone = (pattern: string): RegExp =>
  new RegExp(String.raw`(?<![\w+/]|\d[ .,-]|\w[=-])(?:${pattern})(?![\w/]|[.,-]\d| \d{3})`, 'g')

function passesLuhn(digits: string): boolean {
  const values = Array.from(digits, (digit, i) => Number(digit) * ((digits.length - i) % 2 === 0 ? 2 : 1))
  return sum(values, (value) => (value > 9 ? value - 9 : value)) % 10 === 0
}

const ISSUED_CARD = /^(4\d{15}|5[1-5]\d{14}|2[2-7]\d{14}|3[47]\d{13}|(6011|65\d\d|62\d\d|35\d\d)\d{12})$/
const TEST_CARD = /(\d)\1{5}|(\d\d)\2{4}|^378282246310005$|^371449635398431$|^4000056655665556$|^5105105105105100$/
const SAMPLE_IBAN =
  /^(DE89370400440532013000|GB82WEST|GB29NWBK60161331926819|NL91ABNA0417164300|FR1420041010050500013M)/
const SAMPLE_SSN = /^(123456789|078051120|219099999|(\d)\2\2(\d)\3(\d)\4{3})$/
const SAMPLE_PHONE = /1234567|2345678|12345678|9876543|(\d)\1{5}/
const MONTH_AND_DAY = String.raw`(?:0[1-9]|1[0-2])(?:0[1-9]|[12]\d|3[01])`

function passesMod97(iban: string): boolean {
  const moved = iban.slice(4) + iban.slice(0, 4)
  return BigInt(moved.replace(/[A-Z]/g, (letter) => String(Number.parseInt(letter, 36)))) % 97n === 1n
}

export const NUMBER_RULES: NumberRule[] = [
  {
    kind: 'a payment card number',
    pattern: alone(String.raw`\d{4}([ -]?)\d{4}\1\d{4}\1\d{4}|\d{4}([ -]?)\d{6}\2\d{5}`),
    isReal(found, before) {
      const digits = digitsOf(found)
      // One number in ten passes Luhn's test, so bare digits need a word that says what they are.
      const isCard = digits !== found || /card|visa|amex|karte|carte|tarjeta|카드|卡|カード|карт/i.test(before)
      return isCard && ISSUED_CARD.test(digits) && !TEST_CARD.test(digits) && passesLuhn(digits)
    },
  },
  {
    kind: 'an IBAN',
    pattern: /(?<![\w/+])[A-Z]{2}\d\d(?: ?[A-Z\d]{4}){2,7}(?: ?\d[A-Z\d]{0,2})?(?![\w/+])/g,
    isReal(found) {
      const iban = found.replaceAll(' ', '')
      return iban.length >= 15 && !SAMPLE_IBAN.test(iban) && passesMod97(iban)
    },
  },
  {
    kind: 'a US social security number',
    pattern: alone(String.raw`(?!000|666|9)\d{3}-(?!00)\d\d-(?!0000)\d{4}`),
    isReal: (found) => !SAMPLE_SSN.test(digitsOf(found)),
  },
  {
    kind: 'a Korean resident registration number',
    pattern: alone(String.raw`\d\d${MONTH_AND_DAY}-[1-8]\d{6}`),
    isReal(found) {
      const digits = digitsOf(found)
      return (11 - (weighted(digits, [2, 3, 4, 5, 6, 7, 8, 9, 2, 3, 4, 5]) % 11)) % 10 === Number(digits[12])
    },
  },
  {
    kind: 'a Chinese resident identity number',
    pattern: alone(String.raw`[1-8]\d{5}(?:19|20)\d\d${MONTH_AND_DAY}\d{3}[\dX]`),
    isReal: (found) =>
      '10X98765432'[weighted(found, [7, 9, 10, 5, 8, 4, 2, 1, 6, 3, 7, 9, 10, 5, 8, 4, 2]) % 11] === found[17],
  },
  {
    kind: 'a phone number',
    // North America, Korean mobile phones, and any that is written in groups after its country's code.
    pattern: alone(
      String.raw`(?:\+?1[ .-])?(?:\([2-9]\d\d\) ?[2-9]\d\d[ .-]|[2-9]\d\d([.-])[2-9]\d\d\1)\d{4}|010-\d{4}-\d{4}|\+[1-9]\d{0,2} (?:\(\d{1,4}\) ?)?\d{1,5}(?:[ -]\d{2,8}){1,4}`,
    ),
    isReal(found) {
      const digits = digitsOf(found)
      // Free numbers are a firm's, and 555 and 7946 0 are kept for fiction.
      const isNobodys = /^1?(8(\d)\2\d{7}|555\d{7}|\d{3}555\d{4})$|^44(0?2079460|0?7700900)/.test(digits)
      return digits.length >= 10 && digits.length <= 15 && !isNobodys && !SAMPLE_PHONE.test(digits)
    },
  },
]
