-- Touches much of the interpreter once. Nothing depends on addresses, the time or chance.
local out = {}
local function note(...) out[#out + 1] = table.concat({ ... }, " ") end

local function fib(n) if n < 2 then return n end return fib(n - 1) + fib(n - 2) end
note(fib(6), 7 // 2, 7 % -3, -7 // 2, 7.5 % 2, 2 ^ 10, 7 / 2, 1 << 4, 255 >> 2, 5 & 3, 5 | 8, 5 ~ 1)
local a, b, c = 9, 4, 2.5
note(a // b, a % b, a * c, a - c, a ^ b, a / b, a << b, a >> 1, a & b, a | b, a ~ b, ~a, -a, -c)
note(tostring(a < c), tostring(c <= a), tostring(a == 9.0), tostring("a" < "b"), tostring(not a))
note("10" + 5, "0x10" * 1, "1e1" - 1, tonumber("z", 36), tonumber(" 12 "), math.tointeger(3.0))
note(math.floor(c), math.ceil(c), math.max(a, b, c), math.min(a, b), math.fmod(a, b), math.abs(-a))

local list, map = {}, { x = 1, y = 2, [1.5] = 3, [true] = 4, 10, 20, 30 }
for i = 1, 20 do list[i] = (i * 7) % 11; map["k" .. i % 6] = i; map[i * 100] = i end
table.sort(list); table.sort(list, function(x, y) return x > y end)
table.insert(list, 3, 42); table.insert(list, 1); table.remove(list, 2); table.remove(list)
table.move(list, 1, 3, 5)
note(#list, table.unpack(list, 1, 4)); note(table.pack(1, 2, 3).n, select("#", 1, 2), select(-1, 1, 2))
local sum = 0
for _, value in pairs(map) do sum = sum + value end
for i, value in ipairs(list) do if i % 2 == 0 then goto continue end sum = sum + value ::continue:: end
for x = 1.0, 2.0, 0.5 do sum = sum + x end
for i = 5, 1, -2 do sum = sum + i end
repeat local half = sum // 2; sum = half until half < 50
while sum > 0 do sum = sum - 7; if sum < 10 then break end end
for i = 20, 10, -1 do list[i] = nil end
note(sum, #list, rawlen(list), tostring(rawequal(list, map)), rawget(map, "x"))

local text = "The quick (brown (fox)) jumps\tover 13 lazy \x64ogs\u{e9}\65\z
              !" .. [==[ a long
string, of more than forty characters in all]==] --[[ a long comment ]]
note(text:upper(), text:lower(), text:reverse(), text:sub(-5), text:rep(2, "-"):len(), text:byte(1, 3))
note(text:find("quick", 1, true)); note(text:find("%b()")); note(text:match("(%d+)%s(%a-)y()"))
note(text:gsub("%f[%w]%w+", "<%0>")); note(text:gsub("[aeiou]", { a = "1" })); note(text:gsub("(o)(.?)", string.rep, 0))
for word in text:gmatch("[^%s%p]+") do sum = sum + #word end
note(("%5d %-6s %.2f %x %q %c %g %%"):format(1, "s", c, 255, "a\n\0", 65, 1e20), string.char(72, 105))
note(string.unpack("<i4z>s2d", string.pack("<i4z>s2d", -5, "zero", "sized", c))); note(string.packsize("!8bi8"))
note(utf8.char(228, 8364), utf8.len("häß"), utf8.codepoint("€"), utf8.offset("häß", 3))
for _, code in utf8.codes("aä€") do sum = sum + code end

local Point = {}
Point.__index = Point
function Point.new(x) return setmetatable({ x = x }, Point) end
function Point:twice() return self.x * 2 end
Point.__add = function(p, q) return Point.new(p.x + q.x) end
Point.__eq = function(p, q) return p.x == q.x end
Point.__lt = function(p, q) return p.x < q.x end
Point.__le = function(p, q) return p.x <= q.x end
Point.__len = function(p) return p.x end
Point.__call = function(p, y) return p.x + y end
Point.__concat = function() return "joined" end
Point.__tostring = function(p) return "point " .. p.x end
Point.__newindex = function(p, key, value) rawset(p, key, value) end
Point.__close = function(p) note("closed", p.x) end
local p, q = Point.new(1), Point.new(2)
p.y = 5
note((p + q):twice(), #q, p(3), p .. "", tostring(p), tostring(p == q), tostring(p < q), tostring(p <= q))
do local held <close> = p; local fixed <const> = 3; note(fixed + held.x) end

local function counter(...)
  local n, rest = 0, { ... }
  return function() n = n + 1; return n > 1 and rest[n] or n end
end
local count = counter(5, 6, 7)
note(count(), count(), (function(...) return count(...) end)(1))

local producer = coroutine.wrap(function(n)
  for i = 1, n do pcall(coroutine.yield, i) end
  return "end"
end)
note(producer(2), producer(), producer())
local failing = coroutine.create(function() coroutine.yield(1); error("late") end)
for _ = 1, 3 do note(tostring(coroutine.resume(failing)), coroutine.status(failing)) end
coroutine.close(failing)

for _, wrong in ipairs({
  function() return map.none.field end, function() return a + {} end, function() return a < "x" end,
  function() undefined() end, function() return a // 0 end, function() return ("x"):rep({}) end,
  function() return #a end, function() return c | 1 end, function() return p:none() end,
}) do note(select(2, pcall(wrong))) end
note(select(2, xpcall(error, debug.traceback, "traced")):sub(1, 6), debug.getinfo(1, "Sl").currentline)
for _, source in ipairs({ "x = = 1", "goto nowhere", "return 'open", "for i = 1 do end", "x = 3x" }) do
  note(select(2, load(source)))
end
note(load(string.dump(function(x) local y = x * 2.5; return y .. "!" end), "dumped", "b")(2))

local weak = setmetatable({}, { __mode = "v" })
for i = 1, 5 do weak[i] = setmetatable({}, { __gc = function() sum = sum + 1 end }) end
collectgarbage()
collectgarbage("generational")
for i = 1, 30 do list[i] = { i, "item" .. i } end
collectgarbage("step")
collectgarbage("incremental")
io.write(table.concat(out, "\n"), "\n", sum, "\n")
