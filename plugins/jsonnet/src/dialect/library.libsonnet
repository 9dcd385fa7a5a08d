// The functions in which go-jsonnet differs from the interpreter. Here `std` is the interpreter's own.

local native = std.native;
local lengthenNumbers = native('lengthenNumbers');
local conversionsOf = native('conversions');
local roundFor = native('roundFor');

local text(value) = if std.isString(value) then value else lengthenNumbers(std.toString(value), false);
local characters(value) = if std.isString(value) then std.stringChars(value) else value;
local joined(chars) = if std.isArray(chars) then std.join('', chars) else chars;
local need(holds, message, value) = if holds then value else error message;

// A value as its conversion should get it, so that the interpreter has nothing left to round.
local prepared(value, letter, precision) =
  if letter == 's' then text(value)
  else if std.isNumber(value) && std.isNumber(precision) then roundFor(value, letter, precision)
  else value;

local format(str, vals) =
  if std.isString(vals) || !std.isString(str) then std.format(str, vals)
  else
    local found = conversionsOf(str);
    local uses = found.uses;
    if std.isObject(vals) then
      if found.allHaveKeys
      then std.format(found.withoutKeys, [prepared(vals[use.key], use.letter, use.precision) for use in uses])
      else std.format(str, vals)
    else
      local all = if std.isArray(vals) then vals else [vals];
      local at(index) =
        local use = uses[index];
        prepared(all[index], use.letter, if use.precision == null then all[index - 1] else use.precision);
      std.format(str, if std.length(all) == std.length(uses) then std.makeArray(std.length(all), at) else all);

local mod(a, b) = if std.isString(a) then format(a, b) else a % b;

local iniSection(section) =
  std.mapWithKey(function(_, value) if std.isArray(value) then std.map(text, value) else text(value), section);

local xmlElement(element) =
  if std.isArray(element) then std.map(xmlElement, element)
  else if std.isObject(element) then std.mapWithKey(function(_, value) text(value), element)
  else element;

local wholePart(x) = if x < 0 then std.ceil(x) else std.floor(x);
local decodeBytes(str) = need(
  std.length(str) % 4 == 0,
  'the length of base64 must be a multiple of 4',
  std.base64DecodeBytes(std.strReplace(std.strReplace(str, '\n', ''), '\r', '')),
);
local python(value) = lengthenNumbers(std.manifestPython(value), false);

local inHalves(parts, start, end) =
  local middle = std.floor((start + end) / 2);
  if end - start == 1 then parts[start] else inHalves(parts, start, middle) + inHalves(parts, middle, end);

// `std.foldl`, for a `step` that only adds to its first argument. Adding objects is associative.
local sum(step, items, start) =
  local parts = [step({}, item) for item in items];
  if std.isArray(items) && std.length(items) > 16 && std.isObject(start) && std.all(std.map(std.isObject, parts))
  then start + inHalves(parts, 0, std.length(parts))
  else std.foldl(step, characters(items), start);

{
  sum: sum,
  text: text,
  mod: mod,
  add(a, b): if std.isString(a) then a + text(b) else if std.isString(b) then text(a) + b else a + b,

  std: std {
    native(name):: null,
    id(x):: x,
    length(x):: if std.isFunction(x) then native('requiredParameters')(x) else std.length(x),

    round(x):: native('round')(x),
    log2(x):: std.log(x) / std.log(2),
    log10(x):: std.log(x) / std.log(10),
    deg2rad(x):: x * std.pi / 180,
    rad2deg(x):: x * 180 / std.pi,
    isEven(x):: wholePart(x) % 2 == 0,
    isOdd(x):: wholePart(x) % 2 != 0,
    xor(x, y):: need(std.isBoolean(x) && std.isBoolean(y), '`std.xor` takes booleans', x != y),
    xnor(x, y):: need(std.isBoolean(x) && std.isBoolean(y), '`std.xnor` takes booleans', x == y),

    toString(a):: text(a),
    format(str, vals):: format(str, vals),
    mod(a, b):: mod(a, b),
    isEmpty(str):: need(std.isString(str), '`std.isEmpty` takes a string', str == ''),
    trim(str):: native('trim')(str),
    equalsIgnoreCase(str1, str2):: native('foldCase')(str1) == native('foldCase')(str2),
    stripChars(str, chars):: std.stripChars(str, joined(chars)),
    lstripChars(str, chars):: std.lstripChars(str, joined(chars)),
    rstripChars(str, chars):: std.rstripChars(str, joined(chars)),
    strReplace(str, from, to)::
      need(from != '', '`std.strReplace` cannot replace an empty string', std.strReplace(str, from, to)),
    splitLimitR(str, c, maxsplits)::
      std.splitLimitR(str, c, if maxsplits == -1 then std.length(str) else maxsplits),
    escapeStringJson(str):: std.escapeStringJson(text(str)),
    escapeStringPython(str):: std.escapeStringPython(text(str)),
    escapeStringBash(str):: std.escapeStringBash(text(str)),
    escapeStringDollars(str):: std.escapeStringDollars(text(str)),
    escapeStringXML(str):: std.escapeStringXML(text(str)),

    foldl(func, arr, init):: std.foldl(func, characters(arr), init),
    foldr(func, arr, init):: std.foldr(func, characters(arr), init),
    flatMap(func, arr)::
      local piece(char) = local made = func(char); need(made != null, '`std.flatMap` of a string takes strings', made);
      std.flatMap(if std.isString(arr) then piece else func, arr),
    uniq(arr, keyF=function(x) x):: std.uniq(characters(arr), keyF),
    reverse(arr):: need(std.isArray(arr), '`std.reverse` takes an array', std.reverse(arr)),
    removeAt(arr, idx)::
      need(idx >= 0 && idx < std.length(arr), '`std.removeAt` is given an index outside the array', std.removeAt(arr, idx)),
    // An array that is not sorted is searched from its start, and only as far as a greater item.
    setMember(x, arr, keyF=function(x) x):: std.length(std.setInter([x], arr, keyF)) > 0,

    // A string is encoded as UTF-8, and yet may hold only Latin-1.
    base64(input)::
      if std.isString(input) then std.base64(native('latin1AsUtf8')(input)) else std.base64(input),
    base64DecodeBytes(str):: decodeBytes(str),
    base64Decode(str):: native('decodeUTF8')(decodeBytes(str)),
    decodeUTF8(arr):: native('decodeUTF8')(arr),

    parseInt(str):: native('parseInt')(str),
    parseYaml(str):: native('parseYaml')(str),

    manifestJsonEx(value, indent, newline='\n', key_val_sep=': ')::
      native('escapeAsGo')(std.manifestJsonEx(value, indent, newline, key_val_sep)),
    manifestPython(v):: python(v),
    manifestPythonVars(conf):: std.join('', [key + ' = ' + python(conf[key]) + '\n' for key in std.objectFields(conf)]),
    manifestTomlEx(value, indent):: lengthenNumbers(std.manifestTomlEx(value, indent), true),
    manifestXmlJsonml(value):: std.manifestXmlJsonml(xmlElement(value)),
    manifestIni(ini):: std.manifestIni({
      [if std.objectHas(ini, 'main') then 'main']: iniSection(ini.main),
      sections: std.mapWithKey(function(_, section) iniSection(section), ini.sections),
    }),
  },
}
