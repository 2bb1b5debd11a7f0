// What a generating script stores when it gets no answer. Each is sound where the prompt asks for it.

const NULLS = new Set(['None', 'null', 'NULL', 'nan', 'NaN', 'undefined', '<NA>', '[object Object]'])
/** After such a question `None` or `NaN` may be right. */
const ASKS_FOR_A_VALUE =
  /\bwhat\b[^?!\n]{0,80}\b(returns?|returned|print(s|ed)?|outputs?|evaluates?|logged|(result|value) of)\b|\bif (there (is|are) )?(any|no)\b/i
const ASKS_TO_EXTRACT = /\b(extract|(list|find|identify|name) (all|any))\b/i
const ASKS_ABOUT_CODE = /^(?=.*(python|javascript|sql|print\()).{0,200}[?？]\s*$/is
const ASKS_FOR_A_COUNT = /^.{0,20}\b(how (many|much)|which of)\b.{0,80}$/im

export function isPrintedNull(text: string, asked: () => string): boolean {
  const word = text.length < 20 ? text.trim() : ''
  if (!NULLS.has(word)) return false
  const prompt = asked()
  const isOffered = new RegExp(String.raw`\b${word.replace(/\W/g, '')}\b(?! of)`, 'i').test(prompt)
  const mayBeNone = word === 'None' && (ASKS_FOR_A_COUNT.test(prompt) || ASKS_TO_EXTRACT.test(prompt))
  // In mathematics it is an answer.
  const mayBeUndefined = word === 'undefined' && /\d/.test(prompt)
  return !(isOffered || mayBeNone || mayBeUndefined || ASKS_FOR_A_VALUE.test(prompt) || ASKS_ABOUT_CODE.test(prompt))
}

/** A user may well reply "None", but does not open with it. */
export function isMissingPrompt(text: string, asked: () => string): boolean {
  if (text.length > 15 || !NULLS.has(text)) return false
  return text === 'nan' || text === '[object Object]' || asked().trim() === text
}

const REASON =
  '(?:Too Many Requests|Internal Server Error|Bad Gateway|Service (?:Temporarily )?Unavailable|Gateway Time-?out|Bad Request|Unauthorized|Forbidden|Not Found|Request Time-?out|Overloaded)'
const STATUS = String.raw`[45]\d\d`
const anyOf = (...patterns: string[]): RegExp => new RegExp(String.raw`^\s*(?:${patterns.join('|')})`, 'i')

/** The words of a model's API or its client. */
const OF_AN_API = anyOf(
  String.raw`(?:(?:API )?Error:? )?(?:Error code: ${STATUS}\b|${STATUS} (?:Client|Server) Error: |Rate limit (?:reached|exceeded) for |You exceeded your current quota|This model's maximum context length is \d|Request timed out\.?\s*$|Connection error\.?\s*$|HTTPS?ConnectionPool\(host=|upstream connect error or disconnect|Request failed with status code ${STATUS}|429 Resource (?:has been )?exhausted|429 RESOURCE_EXHAUSTED|Too many requests in 1 hour|That model is currently overloaded|The server had an error (?:while )?processing your request|An error occurred \(\w+Exception\) when calling)`,
  String.raw`(?:openai|anthropic|litellm|httpx|requests|google\.api_core)(?:\.\w+){0,2}\.\w+(?:Error|Timeout|Exhausted)[:(]`,
  String.raw`(?:RateLimit|APIConnection|APITimeout|APIStatus|InternalServer)Error[:(]`,
  String.raw`(?:\$ERROR\$|API_ERROR|\[ERROR\]|<ERROR>)\s*$`,
  String.raw`(?:API |HTTP )?Error:? (?:429|5\d\d)(?:[ :-]{1,3}${REASON})?[.!]?\s*$`,
)

/** A status or an error that a sound answer might be too. */
const OF_ANY_SERVER = anyOf(
  String.raw`(?:HTTP(?:/[\d.]+)? )?(?:Error:? )?${STATUS}(?: Error)?[ :-]{1,3}${REASON}[.!]?\s*(?:$|nginx|cloudflare|for url)`,
  String.raw`(?:API |HTTP )?Error:? ${STATUS}(?:\s*$|[ :-]{1,3}[{(])`,
  String.raw`(?:Error: )?(?:Too Many Requests|Internal Server Error|Bad Gateway|Service Unavailable|Gateway Time-?out|Rate limit exceeded)[.!]?(?: Please try again[\w ]{0,20}\.?)?\s*$`,
  String.raw`(?:<!doctype html>\s*)?<html[^>]{0,100}>\s*<head>\s*<title>(?:403|429|5\d\d) ${REASON}`,
)
/** A corpus of code has such files. */
const OF_A_PROGRAM = anyOf(
  String.raw`\{\s*(?:["']type["']: ?["']error["'],\s*)?["']error["']: ?(?:\{\s*["'](?:message|code|type|status)["']|["'][^"']{0,80}(?:rate.?limit|time.?out|timed out|overload|quota|too many|unavailable|server error))`,
  String.raw`Traceback \(most recent call last\):\n`,
)
const SPEAKS_OF_ERRORS =
  /error|status|http|exception|traceback|terminal|console|interpreter|server|\bapi\b|\b[45]\d\d\b|python|output|translat/i

/** The start that tells, and the length above which a text says more than an error does. */
const [HEAD, LONGEST] = [300, 4000]
/** Each of those patterns starts with one of these, or with white space. */
const FIRST = /^[\s\dAaBCcEeGgHhIiLlOoRrSsTtUuYy$[<{]/

export function isServerError(text: string, asked: () => string, isDocument: boolean): boolean {
  if (text.length > LONGEST || !FIRST.test(text)) return false
  const head = text.length > HEAD ? text.slice(0, HEAD) : text
  if ((OF_ANY_SERVER.test(head) || (!isDocument && OF_A_PROGRAM.test(head))) && !SPEAKS_OF_ERRORS.test(asked()))
    return true
  if (!OF_AN_API.test(head)) return false
  // An answer may begin by quoting the error that it was asked about.
  const status = /\b[45]\d\d\b/.exec(head)?.[0]
  return status
    ? !(asked().includes(status) && /error|status|http/i.test(asked()))
    : !asked().includes(head.trim().slice(0, 16))
}

const MAY_BE_UNCHANGED =
  /correct|proofread|grammar|rewrit|edit|translat|repeat|echo|normali[sz]|punctuat|transcri|verbatim|unchanged|redact|anonymi/i

/** A greeting may be returned as it came. */
export function isEcho(answer: string, prompt: string, setting: () => string): boolean {
  if (Math.abs(answer.length - prompt.length) > 16) return false
  const said = answer.trim()
  if (said !== prompt.trim() || said.length < (/[?？]$/.test(said) ? 12 : 24)) return false
  return !MAY_BE_UNCHANGED.test(setting())
}
