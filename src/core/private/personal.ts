import { NO_MATCH, type PrivateMatch } from './match.js'
import { NUMBER_RULES } from './personal-numbers.js'

const MAILBOX = /(?<![\w.%+-])(?<!:\/\/[^\s/]{0,100})[A-Za-z0-9][\w.%+-]{0,63}$/
const DOMAIN = /(?:[A-Za-z0-9-]{1,63}\.){1,6}(?:[a-z]{2,18}|[A-Z]{2,4})(?![\w(-]|:[\w~/])/y

/** The box of a firm's desk, or of nobody. */
const NO_PERSON =
  /^(info|contact|support|help|sales|office|hello|admin|mail|press|media|jobs|careers|hr|team|service|enquiries|inquiries|privacy|legal|billing|marketing|webmaster|postmaster|abuse|security|feedback|orders|bookings?|customer.?(service|care)|no.?reply|root|git|(your|my|first|some).?(e?.?mail|(user)?name|one|body).*|user(name)?\d*|name|e.?mail|you|me|test\d*|example|sample|foo|bar|abc|xyz|x+|sender|recipient|(john|jane).?(doe|smith)?\d*|alice|bob)$/i
const NO_DOMAIN =
  /(^|\.)(example|test|domain|company|email|website|sample|acme|abc|xyz|foo|bar|(your|my)-?(domain|company|site|email|app))\.[a-z.]+$|\.(example|test|invalid|local|localhost|png|jpe?g|gif|svg|webp|js|css|json|service)$/i

/** How far a number's first group of digits may stand from its start, and how long a number can be. */
const [LEAD, LONGEST] = [48, 48]

/** Addresses and numbers of people, in no order. */
export function findPersonalData(text: string): readonly PrivateMatch[] {
  const addresses = findAddresses(text)
  const numbers = findNumbers(text)
  return addresses.length === 0 ? numbers : [...addresses, ...numbers]
}

function findAddresses(text: string): readonly PrivateMatch[] {
  let at = text.indexOf('@')
  if (at === -1) return NO_MATCH
  const found: PrivateMatch[] = []
  for (; at !== -1; at = text.indexOf('@', at + 1)) {
    DOMAIN.lastIndex = at + 1
    const domain = DOMAIN.exec(text)?.[0]
    const mailbox = domain && MAILBOX.exec(text.slice(Math.max(0, at - 160), at))?.[0]
    // One letter before the sign is more likely a matrix.
    if (mailbox && mailbox.length > 1 && !NO_PERSON.test(mailbox) && !NO_DOMAIN.test(domain))
      found.push({ kind: 'an email address', from: at - mailbox.length, to: at + 1 + domain.length })
  }
  return found
}

/** Each of these numbers has four digits in a row, or starts with a country's code. A search for those skips most text. */
const FOUR_DIGITS = /\d\d\d\d/g
const FEWEST_DIGITS = 9

function findNumbers(text: string): readonly PrivateMatch[] {
  let plus = text.indexOf('+')
  let done = 0
  FOUR_DIGITS.lastIndex = 0
  let four = FOUR_DIGITS.test(text) ? FOUR_DIGITS.lastIndex - 4 : -1
  if (plus === -1 && four === -1) return NO_MATCH
  const found: PrivateMatch[] = []
  while (plus !== -1 || four !== -1) {
    const at = plus !== -1 && (four === -1 || plus < four) ? plus + 1 : four
    let [from, to, digits] = [at, at, 0]
    for (; from > done && isInNumber(text.charCodeAt(from - 1)); from--)
      if (isDigit(text.charCodeAt(from - 1))) digits++
    for (; to < text.length && isInNumber(text.charCodeAt(to)); to++) if (isDigit(text.charCodeAt(to))) digits++
    if (digits >= FEWEST_DIGITS) for (const match of numbersAround(text, from, to)) found.push(match)
    FOUR_DIGITS.lastIndex = done = to
    if (plus !== -1 && plus < to) plus = text.indexOf('+', to)
    if (four !== -1 && four < to) four = FOUR_DIGITS.test(text) ? FOUR_DIGITS.lastIndex - 4 : -1
  }
  return found
}

function isDigit(unit: number): boolean {
  return unit >= 0x30 && unit <= 0x39
}

/** Or a space, a bracket, a hyphen or a full stop. */
function isInNumber(unit: number): boolean {
  return isDigit(unit) || unit === 0x20 || unit === 0x28 || unit === 0x29 || unit === 0x2d || unit === 0x2e
}

/** Those that overlap the digits from `from` to `to`. */
function numbersAround(text: string, from: number, to: number): PrivateMatch[] {
  const start = Math.max(0, from - LEAD)
  const around = text.slice(start, to + LONGEST)
  const found: PrivateMatch[] = []
  for (const rule of NUMBER_RULES) {
    const { kind, pattern } = rule
    for (let match = pattern.exec(around); match; match = pattern.exec(around)) {
      const [first, end] = [start + match.index, start + pattern.lastIndex]
      if (first < to && end > from && rule.isReal(match[0], text.slice(Math.max(0, first - LEAD), first)))
        found.push({ kind, from: first, to: end })
    }
  }
  return found
}
