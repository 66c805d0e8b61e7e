// Touches much of the interpreter once. Nothing depends on addresses, the time or chance.
var out = [];
function note() { out.push(Array.prototype.slice.call(arguments).join(" ")); }
function fib(n) { return n < 2 ? n : fib(n - 1) + fib(n - 2); }

var a = 9, b = 4, c = 2.5, sum = 0;
note(fib(6), a % b, a / b, a * c, a - c, a << b, a >> 1, -a >>> 28, a & b, a | b, a ^ b, ~a, !a);
note(a < c, a >= b, a == "9", a === 9, null == undefined, "a" < "b", typeof a, typeof note, void 0);
note(parseInt("ff", 16), parseFloat("1.5e3x"), (255).toString(2), c.toFixed(2), 1e21, 0.000001234, +"0x10");
note(Math.floor(c), Math.round(c), Math.max(a, b, c), Math.min(a, b), Math.pow(2, 10), isNaN(0 / 0));

var list = [], map = { x: 1, "y z": 2, 3: 4, get twice() { return this.x * 2; }, set twice(v) { this.x = v / 2; } };
for (var i = 0; i < 12; i++) { list.push(i * 7 % 11); map["k" + i % 6] = i; }
map.twice = 8;
delete map.k2;
for (var key in map) sum += map[key];
list.sort(function (x, y) { return y - x; });
list.splice(2, 3, 40, 41); list.unshift(list.pop()); list.reverse(); list.shift();
note(list.concat([1], 2).slice(1, -1), list.indexOf(40), list.lastIndexOf(3), "x" in map, list instanceof Array);
note(list.map(function (x) { return x + 1; }).filter(function (x) { return x % 2; }).reduce(function (x, y) { return x + y; }));
note(list.some(function (x) { return x > 40; }), list.every(function (x) { return x > 0; }), Object.keys(map));
outer: for (i = 0; i < 4; i++) {
	switch (i) { case 0: continue; case 1: sum++; case 2: sum--; break; default: break outer; }
	do { sum -= 3; } while (sum > 40);
	while (sum % 5) ++sum;
}

var text = "The quick brown fox\tjumps over 13 lazy \x64ogs\u00e9"; /* a comment */
note(text.toUpperCase(), text.toLowerCase(), text.charAt(4), text.charCodeAt(44), text.substring(4, 9), " a ".trim());
note(text.split(" ").length, text.split(/\s+/)[4], text.indexOf("fox"), text.search(/\d{1,2}/), text.match(/[a-f]o\w*/g));
note(text.replace(/(qu|br)(\w+?)\b/gi, "$2$1"), text.replace("lazy", function (s) { return s.length; }));
note(/^(?:the)(?= )[^x]*.(?!z)/i.exec(text)[0], encodeURIComponent("a b/\u00e9"), decodeURI("%41%C3%A9"));
note(JSON.stringify(JSON.parse('{"a":[1,2.5,"x\\n",null,true],"b":{"c":-1e2}}'), null, 1));
note(new Date(Date.UTC(2020, 1, 29, 12)).toISOString(), Date.parse("2001-02-03T04:05:06Z"));

function Point(x) { this.x = x; }
Point.prototype.valueOf = function () { return this.x; };
var point = Object.create(new Point(3), { fixed: { value: 1, enumerable: true } });
note(point + 1, Object.isFrozen(Object.freeze(point)), point.hasOwnProperty("x"), fib.bind(null, 4)(), fib.apply(null, [3]));
with (map) note(x, eval("var local = x + 1; local"), new Function("n", "return n * 2")(4));
[function () { none(); }, function () { null.x; }, function () { eval("x = = 1"); },
 function () { new RegExp("("); }, function () { throw new RangeError("own"); }].forEach(function (wrong) {
	try { wrong(); } catch (error) { note(error); } finally { sum++; }
});
gc();
print(out.join("\n"), sum);
