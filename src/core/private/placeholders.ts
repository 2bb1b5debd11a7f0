// Tells a credential from what a tutorial writes in its place.

const ENOUGH_CHANGES = 5
const [LOWER, UPPER, DIGIT] = [1, 2, 3]

function classOf(unit: number): number {
  if (unit >= 0x61) return unit <= 0x7a ? LOWER : 0
  if (unit >= 0x41) return unit <= 0x5a ? UPPER : 0
  return unit >= 0x30 && unit <= 0x39 ? DIGIT : 0
}

/**
 * A generated key often changes between digits, small letters and capitals. Words and paths seldom do, and a capital
 * after a whole word, as in camelCase, does not count.
 */
export function looksGenerated(text: string, from = 0, to = text.length): boolean {
  let [changes, before, since] = [0, 0, from]
  for (let i = from; i < to && changes < ENOUGH_CHANGES; i++) {
    const now = classOf(text.charCodeAt(i))
    if (now === before) continue
    const isHump = before === LOWER && now === UPPER && i - since > 2
    if (now !== 0 && before !== 0 && !isHump && (before !== UPPER || now !== LOWER)) changes++
    before = now
    since = i
  }
  return changes === ENOUGH_CHANGES
}

/** Without stretches such as `1234`, `abcd` and `xxxx`. */
function withoutSequences(text: string): string {
  let kept = ''
  for (let from = 0, to = 1; from < text.length; from = to++) {
    const step = text.charCodeAt(to) - text.charCodeAt(from)
    while ((step === 0 || step === 1) && text.charCodeAt(to) - text.charCodeAt(to - 1) === step) to++
    if (to - from < 3) to = from + 1
    kept += to - from < 3 ? text[from] : ' '
  }
  return kept
}

const LONGEST_TOKEN = 200
const STAND_IN =
  /example|placeholder|dummy|fake.?(token|key)|redacted|your.?(api|token|key|bot|secret|access|own)|(token|key).?here|xxxxxx/i

export function isPlaceholderToken(token: string): boolean {
  // A long key holds any short word by chance.
  if (token.length > LONGEST_TOKEN) return !looksGenerated(token)
  const varied = withoutSequences(token)
  if (STAND_IN.test(token)) return true
  // An AWS key id may have no digit, and is all capitals.
  if (token.startsWith('AKIA')) return varied.length < 14
  const isRich = new Set(varied).size >= 18 && /[a-z][A-Z\d]/.test(varied)
  return !isRich && !looksGenerated(varied)
}

const LOGIN = /:\/\/([^\s:/@]*):([^\s/]+)@(\[[^\]\s]*\]|[^\s:/?"'`,;)]*)/
const OWN_MACHINE = /^(localhost|127\.[\d.]+|0\.0\.0\.0|\[::1\]|host\.docker\.internal)\.?$/i
const NO_REAL_HOST =
  /(^|\.)(example|test|domain|company|host|hostname|server|proxy|(your|my|some)[\w-]*)(\.(com|org|net))?\.?$|\.(local|localhost|invalid)$|[<{$[]|xxx/i
const STOCK_WORDS =
  /pass(word|wd|w0rd)?|p@ssw[o0]rd|opensesame|pwd|secret|your|my|change_?(me|it)|admin|root|user(name)?|guest|test|demo|example|postgres|mysql|mongo|redis|super|secure|strong|some|token|api|key|here|tiger|foo|bar|db/gi

/** Undefined if this is no URL with a login. */
export function isPlaceholderLogin(url: string): boolean | undefined {
  const [, user, password, host] = LOGIN.exec(url) ?? []
  if (password === undefined) return undefined
  if (OWN_MACHINE.test(host!) || NO_REAL_HOST.test(host!) || password === user) return true
  if (/^[<{[$%(:]|^(\*|\.|•)+$/.test(password)) return true
  // GitHub takes the token as the user's name.
  if (password === 'x-oauth-basic') return isPlaceholderToken(user!)
  // A name without a dot is that of a container, or a stand-in itself, as is a user called user.
  const plain = password.replace(/%[\da-f]{2}/gi, '@')
  if (!host!.includes('.') || /^user(name)?$/i.test(user!)) return !looksGenerated(plain)
  return withoutSequences(plain.replace(STOCK_WORDS, '')).replace(/[\W_]/g, '').length < 4
}
