// Built from typescript/page by `npm run build`. The licences of the packages in it are at its end.
"use strict";(()=>{var Ff=Object.defineProperty;var O=(e,t,n)=>()=>{if(n)throw n[0];try{return e&&(t=e(e=0)),t}catch(r){throw n=[r],r}};var Gf=(e,t)=>{for(var n in t)Ff(e,n,{get:t[n],enumerable:!0})};var Ai,Bi=O(()=>{Ai="1.2.3"});var we,Wt=O(()=>{Bi();we=class e extends Error{constructor(t,n={}){let r=n.cause instanceof e?n.cause.details:n.cause?.message?n.cause.message:n.details,o=n.cause instanceof e&&n.cause.docsPath||n.docsPath,
s=[t||"An error occurred.","",...n.metaMessages?[...n.metaMessages,""]:[],...o?[`Docs: https://abitype.dev${o}`]:[],...r?[`Details: ${r}`]:[],`Version: abitype@${Ai}`].join(`
`);super(s),Object.defineProperty(this,"details",{enumerable:!0,configurable:!0,writable:!0,value:void 0}),Object.defineProperty(this,"docsPath",{enumerable:!0,configurable:!0,writable:!0,value:void 0}),
Object.defineProperty(this,"metaMessages",{enumerable:!0,configurable:!0,writable:!0,value:void 0}),Object.defineProperty(this,"shortMessage",{enumerable:!0,configurable:!0,writable:!0,value:void 0}),
Object.defineProperty(this,"name",{enumerable:!0,configurable:!0,writable:!0,value:"AbiTypeError"}),n.cause&&(this.cause=n.cause),this.details=r,this.docsPath=o,this.metaMessages=n.metaMessages,this.shortMessage=
t}}});function Yt(e,t){return e.exec(t)?.groups}var Zo,Wo,Er,vr=O(()=>{Zo=/^bytes([1-9]|1[0-9]|2[0-9]|3[0-2])?$/,Wo=/^u?int(8|16|24|32|40|48|56|64|72|80|88|96|104|112|120|128|136|144|152|160|168|176|184|192|200|208|216|224|232|240|248|256)?$/,
Er=/^\(.+?\).*?$/});function Sr(e){return Ti.test(e)}function Pi(e){return Yt(Ti,e)}var Ti,Yo,$i,Ir=O(()=>{vr();Ti=/^struct (?<name>[a-zA-Z$_][a-zA-Z0-9$_]*) \{(?<properties>.*?)\}$/;Yo=new Set(["memory","indexed","stora\
ge","calldata"]),$i=new Set(["calldata","memory","storage"])});var wn,Ar,Qo=O(()=>{Wt();wn=class extends we{constructor({type:t}){super("Unknown type.",{metaMessages:[`Type "${t}" is not a valid ABI type. Perhaps you forgot to include a struct signature?`]}),Object.
defineProperty(this,"name",{enumerable:!0,configurable:!0,writable:!0,value:"UnknownTypeError"})}},Ar=class extends we{constructor({type:t}){super("Unknown type.",{metaMessages:[`Type "${t}" is not a \
valid ABI type.`]}),Object.defineProperty(this,"name",{enumerable:!0,configurable:!0,writable:!0,value:"UnknownSolidityTypeError"})}}});var En,vn,Sn,In,An,Bn,Br=O(()=>{Wt();En=class extends we{constructor({params:t}){super("Failed to parse ABI parameters.",{details:`parseAbiParameters(${JSON.stringify(t,null,2)})`,docsPath:"/api/human\
#parseabiparameters-1"}),Object.defineProperty(this,"name",{enumerable:!0,configurable:!0,writable:!0,value:"InvalidAbiParametersError"})}},vn=class extends we{constructor({param:t}){super("Invalid AB\
I parameter.",{details:t}),Object.defineProperty(this,"name",{enumerable:!0,configurable:!0,writable:!0,value:"InvalidParameterError"})}},Sn=class extends we{constructor({param:t,name:n}){super("Inval\
id ABI parameter.",{details:t,metaMessages:[`"${n}" is a protected Solidity keyword. More info: https://docs.soliditylang.org/en/latest/cheatsheet.html`]}),Object.defineProperty(this,"name",{enumerable:!0,
configurable:!0,writable:!0,value:"SolidityProtectedKeywordError"})}},In=class extends we{constructor({param:t,type:n,modifier:r}){super("Invalid ABI parameter.",{details:t,metaMessages:[`Modifier "${r}\
" not allowed${n?` in "${n}" type`:""}.`]}),Object.defineProperty(this,"name",{enumerable:!0,configurable:!0,writable:!0,value:"InvalidModifierError"})}},An=class extends we{constructor({param:t,type:n,
modifier:r}){super("Invalid ABI parameter.",{details:t,metaMessages:[`Modifier "${r}" not allowed${n?` in "${n}" type`:""}.`,`Data location can only be specified for array, struct, or mapping types, b\
ut "${r}" was given.`]}),Object.defineProperty(this,"name",{enumerable:!0,configurable:!0,writable:!0,value:"InvalidFunctionModifierError"})}},Bn=class extends we{constructor({abiParameter:t}){super("\
Invalid ABI parameter.",{details:JSON.stringify(t,null,2),metaMessages:["ABI parameter type is invalid."]}),Object.defineProperty(this,"name",{enumerable:!0,configurable:!0,writable:!0,value:"InvalidA\
biTypeParameterError"})}}});var Tn,Pn,Ri=O(()=>{Wt();Tn=class extends we{constructor({signature:t,type:n}){super(`Invalid ${n} signature.`,{details:t}),Object.defineProperty(this,"name",{enumerable:!0,configurable:!0,writable:!0,
value:"InvalidSignatureError"})}},Pn=class extends we{constructor({signature:t}){super("Invalid struct signature.",{details:t,metaMessages:["No properties exist."]}),Object.defineProperty(this,"name",
{enumerable:!0,configurable:!0,writable:!0,value:"InvalidStructSignatureError"})}}});var $n,ki=O(()=>{Wt();$n=class extends we{constructor({type:t}){super("Circular reference detected.",{metaMessages:[`Struct "${t}" is a circular reference.`]}),Object.defineProperty(this,"name",{enumerable:!0,
configurable:!0,writable:!0,value:"CircularReferenceError"})}}});var Rn,Oi=O(()=>{Wt();Rn=class extends we{constructor({current:t,depth:n}){super("Unbalanced parentheses.",{metaMessages:[`"${t.trim()}" has too many ${n>0?"opening":"closing"} parentheses.`],details:`\
Depth "${n}"`}),Object.defineProperty(this,"name",{enumerable:!0,configurable:!0,writable:!0,value:"InvalidParenthesisError"})}}});function Hi(e,t,n){let r="";if(n)for(let o of Object.entries(n)){if(!o)continue;let s="";for(let i of o[1])s+=`[${i.type}${i.name?`:${i.name}`:""}]`;r+=`(${o[0]}{${s}})`}return t?`${t}:${e}${r}`:`${e}${r}`}
var Tr,Mi=O(()=>{Tr=new Map([["address",{type:"address"}],["bool",{type:"bool"}],["bytes",{type:"bytes"}],["bytes32",{type:"bytes32"}],["int",{type:"int256"}],["int256",{type:"int256"}],["string",{type:"\
string"}],["uint",{type:"uint256"}],["uint8",{type:"uint8"}],["uint16",{type:"uint16"}],["uint24",{type:"uint24"}],["uint32",{type:"uint32"}],["uint64",{type:"uint64"}],["uint96",{type:"uint96"}],["ui\
nt112",{type:"uint112"}],["uint160",{type:"uint160"}],["uint192",{type:"uint192"}],["uint256",{type:"uint256"}],["address owner",{type:"address",name:"owner"}],["address to",{type:"address",name:"to"}],
["bool approved",{type:"bool",name:"approved"}],["bytes _data",{type:"bytes",name:"_data"}],["bytes data",{type:"bytes",name:"data"}],["bytes signature",{type:"bytes",name:"signature"}],["bytes32 hash",
{type:"bytes32",name:"hash"}],["bytes32 r",{type:"bytes32",name:"r"}],["bytes32 root",{type:"bytes32",name:"root"}],["bytes32 s",{type:"bytes32",name:"s"}],["string name",{type:"string",name:"name"}],
["string symbol",{type:"string",name:"symbol"}],["string tokenURI",{type:"string",name:"tokenURI"}],["uint tokenId",{type:"uint256",name:"tokenId"}],["uint8 v",{type:"uint8",name:"v"}],["uint256 balan\
ce",{type:"uint256",name:"balance"}],["uint256 tokenId",{type:"uint256",name:"tokenId"}],["uint256 value",{type:"uint256",name:"value"}],["event:address indexed from",{type:"address",name:"from",indexed:!0}],
["event:address indexed to",{type:"address",name:"to",indexed:!0}],["event:uint indexed tokenId",{type:"uint256",name:"tokenId",indexed:!0}],["event:uint256 indexed tokenId",{type:"uint256",name:"toke\
nId",indexed:!0}]])});function Qt(e,t){let n=Hi(e,t?.type,t?.structs);if(Tr.has(n))return Tr.get(n);let r=Er.test(e),o=Yt(r?Kf:Vf,e);if(!o)throw new vn({param:e});if(o.name&&Yf(o.name))throw new Sn({param:e,name:o.name});let s=o.
name?{name:o.name}:{},i=o.modifier==="indexed"?{indexed:!0}:{},a=t?.structs??{},c,u={};if(r){c="tuple";let m=Je(o.type),x=[],f=m.length;for(let B=0;B<f;B++)x.push(Qt(m[B],{structs:a}));u={components:x}}else if(o.
type in a)c="tuple",u={components:a[o.type]};else if(Zf.test(o.type))c=`${o.type}256`;else if(o.type==="address payable")c="address";else if(c=o.type,t?.type!=="struct"&&!Xo(c))throw new Ar({type:c});
if(o.modifier){if(!t?.modifiers?.has?.(o.modifier))throw new In({param:e,type:t?.type,modifier:o.modifier});if($i.has(o.modifier)&&!Qf(c,!!o.array))throw new An({param:e,type:t?.type,modifier:o.modifier})}
let d={type:`${c}${o.array??""}`,...s,...i,...u};return Tr.set(n,d),d}function Je(e,t=[],n="",r=0){let o=e.trim().length;for(let s=0;s<o;s++){let i=e[s],a=e.slice(s+1);switch(i){case",":return r===0?Je(
a,[...t,n.trim()]):Je(a,t,`${n}${i}`,r);case"(":return Je(a,t,`${n}${i}`,r+1);case")":return Je(a,t,`${n}${i}`,r-1);default:return Je(a,t,`${n}${i}`,r)}}if(n==="")return t;if(r!==0)throw new Rn({current:n,
depth:r});return t.push(n.trim()),t}function Xo(e){return e==="address"||e==="bool"||e==="function"||e==="string"||Zo.test(e)||Wo.test(e)}function Yf(e){return e==="address"||e==="bool"||e==="function"||
e==="string"||e==="tuple"||Zo.test(e)||Wo.test(e)||Wf.test(e)}function Qf(e,t){return t||e==="bytes"||e==="string"||e==="tuple"}var Vf,Kf,Zf,Wf,Pr=O(()=>{vr();Qo();Br();Oi();Mi();Ir();Vf=/^(?<type>[a-zA-Z$_][a-zA-Z0-9$_]*(?:\spayable)?)(?<array>(?:\[\d*?\])+?)?(?:\s(?<modifier>calldata|indexed|memory|storage{1}))?(?:\s(?<name>[a-zA-Z$_][a-zA-Z0-9$_]*))?$/,
Kf=/^\((?<type>.+?)\)(?<array>(?:\[\d*?\])+?)?(?:\s(?<modifier>calldata|indexed|memory|storage{1}))?(?:\s(?<name>[a-zA-Z$_][a-zA-Z0-9$_]*))?$/,Zf=/^u?int$/;Wf=/^(?:after|alias|anonymous|apply|auto|byte|calldata|case|catch|constant|copyof|default|defined|error|event|external|false|final|function|immutable|implements|in|indexed|inline|internal|let|mapping|match|memory|mutable|null|of|override|partial|private|promise|public|pure|reference|relocatable|return|returns|sizeof|static|storage|struct|super|supports|switch|this|true|try|typedef|typeof|var|view|virtual)$/});function Li(e){let t={},n=e.length;for(let i=0;i<n;i++){let a=e[i];if(!Sr(a))continue;let c=Pi(a);if(!c)throw new Tn({signature:a,type:"struct"});let u=c.properties.split(";"),d=[],m=u.length;for(let x=0;x<
m;x++){let B=u[x].trim();if(!B)continue;let E=Qt(B,{type:"struct"});d.push(E)}if(!d.length)throw new Pn({signature:a});t[c.name]=d}let r={},o=Object.entries(t),s=o.length;for(let i=0;i<s;i++){let[a,c]=o[i];
r[a]=Ni(c,t)}return r}function Ni(e=[],t={},n=new Set){let r=[],o=e.length;for(let s=0;s<o;s++){let i=e[s];if(Er.test(i.type))r.push(i);else{let c=Yt(Xf,i.type);if(!c?.type)throw new Bn({abiParameter:i});
let{array:u,type:d}=c;if(d in t){if(n.has(d))throw new $n({type:d});r.push({...i,type:`tuple${u??""}`,components:Ni(t[d],t,new Set([...n,d]))})}else if(Xo(d))r.push(i);else throw new wn({type:d})}}return r}
var Xf,_i=O(()=>{vr();Qo();Br();Ri();ki();Ir();Pr();Xf=/^(?<type>[a-zA-Z$_][a-zA-Z0-9$_]*)(?<array>(?:\[\d*?\])+?)?$/});function $r(e){let t=[];if(typeof e=="string"){let n=Je(e),r=n.length;for(let o=0;o<r;o++)t.push(Qt(n[o],{modifiers:Yo}))}else{let n=Li(e),r=e.length;for(let o=0;o<r;o++){let s=e[o];if(Sr(s))continue;
let i=Je(s),a=i.length;for(let c=0;c<a;c++)t.push(Qt(i[c],{modifiers:Yo,structs:n}))}}if(t.length===0)throw new En({params:e});return t}var Ui=O(()=>{Br();Ir();_i();Pr();Pr()});var Ci=O(()=>{Ui()});function ce(e){return typeof e=="string"&&e.startsWith("0x")?Math.ceil((e.length-2)/2):e.length}var je=O(()=>{});var Jo,zi=O(()=>{Jo="2.58.13"});function Di(e,t){return t?.(e)?e:e&&typeof e=="object"&&"cause"in e&&e.cause!==void 0?Di(e.cause,t):t?null:e}var es,q,Ae=O(()=>{zi();es={getDocsUrl:({docsBaseUrl:e,docsPath:t="",docsSlug:n})=>t?`${e??
"https://viem.sh"}${t}${n?`#${n}`:""}`:void 0,version:`viem@${Jo}`},q=class e extends Error{details;docsPath;metaMessages;shortMessage;version;name="BaseError";constructor(t,n={}){let r=n.cause instanceof
e?n.cause.details:n.cause?.message?n.cause.message:n.details,o=n.cause instanceof e&&n.cause.docsPath||n.docsPath,s=es.getDocsUrl?.({...n,docsPath:o}),i=[t||"An error occurred.","",...n.metaMessages?[
...n.metaMessages,""]:[],...s?[`Docs: ${s}`]:[],...r?[`Details: ${r}`]:[],...es.version?[`Version: ${es.version}`]:[]].join(`
`);super(i,n.cause?{cause:n.cause}:void 0),this.details=r,this.docsPath=o,this.metaMessages=n.metaMessages,this.name=n.name??this.name,this.shortMessage=t,this.version=Jo}walk(t){return Di(this,t)}}});var Xt,Rr,kr,Or,Hr,Mr,ts=O(()=>{je();Ae();Xt=class extends q{constructor({expectedLength:t,givenLength:n,type:r}){super([`ABI encoding array length mismatch for type ${r}.`,`Expected length: ${t}`,`Gi\
ven length: ${n}`].join(`
`),{name:"AbiEncodingArrayLengthMismatchError"})}},Rr=class extends q{constructor({expectedSize:t,value:n}){super(`Size of bytes "${n}" (bytes${ce(n)}) does not match expected size (bytes${t}).`,{name:"\
AbiEncodingBytesSizeMismatchError"})}},kr=class extends q{constructor({expectedLength:t,givenLength:n}){super(["ABI encoding params/values length mismatch.",`Expected length (params): ${t}`,`Given len\
gth (values): ${n}`].join(`
`),{name:"AbiEncodingLengthMismatchError"})}},Or=class extends q{constructor({expectedSize:t,givenSize:n}){super(`Expected bytes${t}, got bytes${n}.`,{name:"BytesSizeMismatchError"})}},Hr=class extends q{constructor(t,{
docsPath:n}){super([`Type "${t}" is not a valid encoding type.`,"Please provide a valid ABI type."].join(`
`),{docsPath:n,name:"InvalidAbiEncodingTypeError"})}},Mr=class extends q{constructor(t){super([`Value "${t}" is not a valid array.`].join(`
`),{name:"InvalidArrayError"})}}});function He(e,{even:t=!1,strict:n=!0}={}){return!e||typeof e!="string"||t&&e.length%2!==0?!1:n?/^0x[0-9a-fA-F]*$/.test(e):e.startsWith("0x")}var $t=O(()=>{});var kn,On,ns=O(()=>{Ae();kn=class extends q{constructor({offset:t,position:n,size:r}){super(`Slice ${n==="start"?"starting":"ending"} at offset "${t}" is out-of-bounds (size: ${r}).`,{name:"SliceOffse\
tOutOfBoundsError"})}},On=class extends q{constructor({size:t,targetSize:n,type:r}){super(`${r.charAt(0).toUpperCase()}${r.slice(1).toLowerCase()} size (${t}) exceeds padding size (${n}).`,{name:"Size\
ExceedsPaddingSizeError"})}}});function Rt(e,{dir:t,size:n=32}={}){return typeof e=="string"?Hn(e,{dir:t,size:n}):Jf(e,{dir:t,size:n})}function Hn(e,{dir:t,size:n=32}={}){if(n===null)return e;let r=e.startsWith("0x")?e.slice(2):e.replace(
"0x","");if(r.length>n*2)throw new On({size:Math.ceil(r.length/2),targetSize:n,type:"hex"});return`0x${r[t==="right"?"padEnd":"padStart"](n*2,"0")}`}function Jf(e,{dir:t,size:n=32}={}){if(n===null)return e;
if(e.length>n)throw new On({size:e.length,targetSize:n,type:"bytes"});let r=new Uint8Array(n);if(Number.isSafeInteger(n))return e.length>0&&r.set(e,t==="right"?0:n-e.length),r;for(let o=0;o<n;o++){let s=t===
"right";r[s?o:n-o-1]=e[s?o:e.length-o-1]}return r}var Lr=O(()=>{ns()});var Fe,Nr,Mn=O(()=>{Ae();Fe=class extends q{constructor({max:t,min:n,signed:r,size:o,value:s}){super(`Number "${s}" is not in safe ${o?`${o*8}-bit ${r?"signed":"unsigned"} `:""}integer range ${t?`(${n}\
 to ${t})`:`(above ${n})`}`,{name:"IntegerOutOfRangeError"})}},Nr=class extends q{constructor({givenSize:t,maxSize:n}){super(`Size cannot exceed ${n} bytes. Given size: ${t} bytes.`,{name:"SizeOverflo\
wError"})}}});function Ln(e,{dir:t="left"}={}){if(typeof e=="string"){let o=e.startsWith("0x")?e.slice(2):e.replace("0x",""),s=0;if(t==="left"){for(;s<o.length-1&&o.charCodeAt(s)===48;)s++;o=o.slice(s)}else{for(;s<
o.length-2&&o.charCodeAt(o.length-s-1)===48&&o.charCodeAt(o.length-s-2)===48;)s+=2;o=o.slice(0,o.length-s)}return o.length===1&&t==="right"&&(o=`${o}0`),`0x${o.length%2===1?`0${o}`:o}`}let n=e,r=0;if(t===
"left"){for(;r<n.length-1&&n[r]===0;)r++;return n.slice(r)}for(;r<n.length-1&&n[n.length-r-1]===0;)r++;return n.slice(0,n.length-r)}var qi=O(()=>{});function _e(e,{size:t}){if(ce(e)>t)throw new Nr({givenSize:ce(e),maxSize:t})}function et(e,t={}){let{signed:n}=t;t.size&&_e(e,{size:t.size});let r=BigInt(e);if(!n)return r;let o=Math.ceil((e.length-2)/
2),s=(1n<<BigInt(o)*8n-1n)-1n;return r<=s?r:typeof e=="string"&&e.startsWith("0x")?BigInt.asIntN(o*8,r):r-BigInt(`0x${"f".padStart(o*2,"f")}`)-1n}function Nn(e,t={}){let{signed:n,size:r}=t;if(!n&&!r&&
typeof e=="string"&&e.startsWith("0x")){let i=Number(e);if(Number.isSafeInteger(i))return i}let o=et(e,t),s=Number(o);if(!Number.isSafeInteger(s))throw new Fe({max:`${Number.MAX_SAFE_INTEGER}`,min:`${Number.
MIN_SAFE_INTEGER}`,signed:n,size:r,value:`${o}n`});return s}var kt=O(()=>{Mn();je()});function fe(e,t={}){return typeof e=="number"||typeof e=="bigint"?C(e,t):typeof e=="string"?Ot(e,t):typeof e=="boolean"?Fi(e,t):he(e,t)}function Fi(e,t={}){let n=`0x${Number(e)}`;return typeof t.size==
"number"?(_e(n,{size:t.size}),Rt(n,{size:t.size})):n}function he(e,t={}){let n="";if(ji&&e instanceof Uint8Array&&e.length>0)n=ji.call(e);else for(let o=0;o<e.length;o++)n+=eu[e[o]];let r=`0x${n}`;return typeof t.
size=="number"?(_e(r,{size:t.size}),Rt(r,{dir:"right",size:t.size})):r}function C(e,t={}){let{signed:n,size:r}=t;if(!n&&(typeof e=="bigint"?e>=0n:Number.isSafeInteger(e)&&e>=0)){let c=e.toString(16);if(!r)
return`0x${c}`;if(Number.isSafeInteger(r)&&r>0&&c.length<=r*2)return`0x${c.padStart(r*2,"0")}`}let o=BigInt(e),s;r?n?s=(1n<<BigInt(r)*8n-1n)-1n:s=2n**(BigInt(r)*8n)-1n:typeof e=="number"&&(s=BigInt(Number.
MAX_SAFE_INTEGER));let i=typeof s=="bigint"&&n?-s-1n:0;if(s&&o>s||o<i){let c=typeof e=="bigint"?"n":"";throw new Fe({max:s?`${s}${c}`:void 0,min:`${i}${c}`,signed:n,size:r,value:`${e}${c}`})}let a=`0x${(n&&
o<0?(1n<<BigInt(r*8))+BigInt(o):o).toString(16)}`;return r?Rt(a,{size:r}):a}function Ot(e,t={}){return he(ve(e),t)}var eu,ji,de=O(()=>{Mn();Lr();kt();Me();eu=Array.from({length:256},(e,t)=>t.toString(
16).padStart(2,"0")),ji=Uint8Array.prototype.toHex});function _n(e,t={}){if(typeof e=="number"||typeof e=="bigint")return Un(e,t);if(typeof e=="boolean")return Vi(e,t);if(!t.size&&typeof e=="string"&&e.startsWith("0x")){let n=Ki(e);if(n)return n}return He(
e)?le(e,t):ve(e,t)}function Vi(e,t={}){let n=new Uint8Array(1);return n[0]=Number(e),typeof t.size=="number"?(_e(n,{size:t.size}),Rt(n,{size:t.size})):n}function Ki(e,t){let n=e.length&1,r=e.length-1>>
1,o=new Uint8Array(t||r),s=0,i=2;if(n){let a=e.charCodeAt(i++),c=a<128?rs[a]:-1;if(c<0)return;o[s++]=c}for(;s<r;s++){let a=e.charCodeAt(i++),c=e.charCodeAt(i++),u=a<128?rs[a]:-1,d=c<128?rs[c]:-1;if((u|
d)<0)return;o[s]=u<<4|d}return o}function Gi(e){if(e>=tt.zero&&e<=tt.nine)return e-tt.zero;if(e>=tt.A&&e<=tt.F)return e-(tt.A-10);if(e>=tt.a&&e<=tt.f)return e-(tt.a-10)}function le(e,t={}){let n=t.size;
if(typeof e=="string"&&e.length>=2&&(!n||Number.isSafeInteger(n)&&n>0)){n&&_e(e,{size:n});let i=Ki(e,n);if(i)return i}let r=e.slice(2);r.length%2&&(r=`0${r}`),t.size&&(_e(e,{size:t.size}),r=r.padEnd(t.
size*2,"0"));let o=r.length/2,s=new Uint8Array(o);for(let i=0,a=0;i<o;i++){let c=Gi(r.charCodeAt(a++)),u=Gi(r.charCodeAt(a++));if(c===void 0||u===void 0)throw new q(`Invalid byte sequence ("${r[a-2]}${r[a-
1]}" in "${r}").`);s[i]=c*16+u}return s}function Un(e,t){let n=C(e,t);return le(n)}function ve(e,t={}){let n=(()=>{if(typeof e=="string"&&e.length<=64){let r=new Uint8Array(e.length),o=0;for(;o<e.length;o++){
let s=e.charCodeAt(o);if(s>127)break;r[o]=s}if(o===e.length)return r}return tu.encode(e)})();return typeof t.size=="number"?(_e(n,{size:t.size}),Rt(n,{dir:"right",size:t.size})):n}var tu,rs,tt,Me=O(()=>{
Ae();$t();Lr();kt();de();tu=new TextEncoder;rs=(()=>{let e=new Int8Array(128).fill(-1);for(let t=0;t<10;t++)e[48+t]=t;for(let t=0;t<6;t++)e[65+t]=e[97+t]=10+t;return e})();tt={zero:48,nine:57,A:65,F:70,
a:97,f:102}});function nu(e,t=!1){return t?{h:Number(e&_r),l:Number(e>>Zi&_r)}:{h:Number(e>>Zi&_r)|0,l:Number(e&_r)|0}}function Wi(e,t=!1){let n=e.length,r=new Uint32Array(n),o=new Uint32Array(n);for(let s=0;s<n;s++){
let{h:i,l:a}=nu(e[s],t);[r[s],o[s]]=[i,a]}return[r,o]}var _r,Zi,Yi,Qi,Xi,Ji,ea=O(()=>{_r=BigInt(4294967295),Zi=BigInt(32);Yi=(e,t,n)=>e<<n|t>>>32-n,Qi=(e,t,n)=>t<<n|e>>>32-n,Xi=(e,t,n)=>t<<n-32|e>>>64-
n,Ji=(e,t,n)=>e<<n-32|t>>>64-n});var Ht,ta=O(()=>{Ht=typeof globalThis=="object"&&"crypto"in globalThis?globalThis.crypto:void 0});function ru(e){return e instanceof Uint8Array||ArrayBuffer.isView(e)&&e.constructor.name==="Uint8Array"}function Mt(e){if(!Number.isSafeInteger(e)||e<0)throw new Error("positive integer expected, got "+
e)}function Ge(e,...t){if(!ru(e))throw new Error("Uint8Array expected");if(t.length>0&&!t.includes(e.length))throw new Error("Uint8Array expected of length "+t+", got length="+e.length)}function na(e){
if(typeof e!="function"||typeof e.create!="function")throw new Error("Hash should be wrapped by utils.createHasher");Mt(e.outputLen),Mt(e.blockLen)}function nt(e,t=!0){if(e.destroyed)throw new Error("\
Hash instance has been destroyed");if(t&&e.finished)throw new Error("Hash#digest() has already been called")}function Ur(e,t){Ge(e);let n=t.outputLen;if(e.length<n)throw new Error("digestInto() expect\
s output buffer of length at least "+n)}function ra(e){return new Uint32Array(e.buffer,e.byteOffset,Math.floor(e.byteLength/4))}function Ve(...e){for(let t=0;t<e.length;t++)e[t].fill(0)}function Cr(e){
return new DataView(e.buffer,e.byteOffset,e.byteLength)}function Ue(e,t){return e<<32-t|e>>>t}function su(e){return e<<24&4278190080|e<<8&16711680|e>>>8&65280|e>>>24&255}function iu(e){for(let t=0;t<e.
length;t++)e[t]=su(e[t]);return e}function au(e){if(typeof e!="string")throw new Error("string expected");return new Uint8Array(new TextEncoder().encode(e))}function bt(e){return typeof e=="string"&&(e=
au(e)),Ge(e),e}function Lt(...e){let t=0;for(let r=0;r<e.length;r++){let o=e[r];Ge(o),t+=o.length}let n=new Uint8Array(t);for(let r=0,o=0;r<e.length;r++){let s=e[r];n.set(s,o),o+=s.length}return n}function zr(e){
let t=r=>e().update(bt(r)).digest(),n=e();return t.outputLen=n.outputLen,t.blockLen=n.blockLen,t.create=()=>e(),t}function oa(e){let t=(r,o)=>e(o).update(bt(r)).digest(),n=e({});return t.outputLen=n.outputLen,
t.blockLen=n.blockLen,t.create=r=>e(r),t}function Ce(e=32){if(Ht&&typeof Ht.getRandomValues=="function")return Ht.getRandomValues(new Uint8Array(e));if(Ht&&typeof Ht.randomBytes=="function")return Uint8Array.
from(Ht.randomBytes(e));throw new Error("crypto.getRandomValues must be defined")}var ou,os,ht,ze=O(()=>{ta();ou=new Uint8Array(new Uint32Array([287454020]).buffer)[0]===68;os=ou?e=>e:iu;ht=class{}});function hu(e,t=24){let n=new Uint32Array(10);for(let r=24-t;r<24;r++){for(let i=0;i<10;i++)n[i]=e[i]^e[i+10]^e[i+20]^e[i+30]^e[i+40];for(let i=0;i<10;i+=2){let a=(i+8)%10,c=(i+2)%10,u=n[c],d=n[c+1],m=sa(
u,d,1)^n[a],x=ia(u,d,1)^n[a+1];for(let f=0;f<50;f+=10)e[i+f]^=m,e[i+f+1]^=x}let o=e[2],s=e[3];for(let i=0;i<24;i++){let a=ca[i],c=sa(o,s,a),u=ia(o,s,a),d=aa[i];o=e[d],s=e[d+1],e[d]=c,e[d+1]=u}for(let i=0;i<
50;i+=10){for(let a=0;a<10;a++)n[a]=e[i+a];for(let a=0;a<10;a++)e[i+a]^=~n[(a+2)%10]&n[(a+4)%10]}e[0]^=mu[r],e[1]^=pu[r]}Ve(n)}var cu,Cn,fu,uu,du,lu,aa,ca,fa,ua,mu,pu,sa,ia,Dr,bu,da,xu,la,ss=O(()=>{ea();
ze();cu=BigInt(0),Cn=BigInt(1),fu=BigInt(2),uu=BigInt(7),du=BigInt(256),lu=BigInt(113),aa=[],ca=[],fa=[];for(let e=0,t=Cn,n=1,r=0;e<24;e++){[n,r]=[r,(2*n+3*r)%5],aa.push(2*(5*r+n)),ca.push((e+1)*(e+2)/
2%64);let o=cu;for(let s=0;s<7;s++)t=(t<<Cn^(t>>uu)*lu)%du,t&fu&&(o^=Cn<<(Cn<<BigInt(s))-Cn);fa.push(o)}ua=Wi(fa,!0),mu=ua[0],pu=ua[1],sa=(e,t,n)=>n>32?Xi(e,t,n):Yi(e,t,n),ia=(e,t,n)=>n>32?Ji(e,t,n):Qi(
e,t,n);Dr=class e extends ht{constructor(t,n,r,o=!1,s=24){if(super(),this.pos=0,this.posOut=0,this.finished=!1,this.destroyed=!1,this.enableXOF=!1,this.blockLen=t,this.suffix=n,this.outputLen=r,this.enableXOF=
o,this.rounds=s,Mt(r),!(0<t&&t<200))throw new Error("only keccak-f1600 function is supported");this.state=new Uint8Array(200),this.state32=ra(this.state)}clone(){return this._cloneInto()}keccak(){os(this.
state32),hu(this.state32,this.rounds),os(this.state32),this.posOut=0,this.pos=0}update(t){nt(this),t=bt(t),Ge(t);let{blockLen:n,state:r}=this,o=t.length;for(let s=0;s<o;){let i=Math.min(n-this.pos,o-s);
for(let a=0;a<i;a++)r[this.pos++]^=t[s++];this.pos===n&&this.keccak()}return this}finish(){if(this.finished)return;this.finished=!0;let{state:t,suffix:n,pos:r,blockLen:o}=this;t[r]^=n,(n&128)!==0&&r===
o-1&&this.keccak(),t[o-1]^=128,this.keccak()}writeInto(t){nt(this,!1),Ge(t),this.finish();let n=this.state,{blockLen:r}=this;for(let o=0,s=t.length;o<s;){this.posOut>=r&&this.keccak();let i=Math.min(r-
this.posOut,s-o);t.set(n.subarray(this.posOut,this.posOut+i),o),this.posOut+=i,o+=i}return t}xofInto(t){if(!this.enableXOF)throw new Error("XOF is not possible for this instance");return this.writeInto(
t)}xof(t){return Mt(t),this.xofInto(new Uint8Array(t))}digestInto(t){if(Ur(t,this),this.finished)throw new Error("digest() was already called");return this.writeInto(t),this.destroy(),t}digest(){return this.
digestInto(new Uint8Array(this.outputLen))}destroy(){this.destroyed=!0,Ve(this.state)}_cloneInto(t){let{blockLen:n,suffix:r,outputLen:o,rounds:s,enableXOF:i}=this;return t||(t=new e(n,r,o,i,s)),t.state32.
set(this.state32),t.pos=this.pos,t.posOut=this.posOut,t.finished=this.finished,t.rounds=s,t.suffix=r,t.outputLen=o,t.enableXOF=i,t.destroyed=this.destroyed,t}},bu=(e,t,n)=>zr(()=>new Dr(t,e,n)),da=bu(
1,136,256/8),xu=(e,t,n)=>oa((r={})=>new Dr(t,e,r.dkLen===void 0?n:r.dkLen,!0)),la=xu(31,136,256/8)});function oe(e,t){let n=t||"hex",r=da(He(e,{strict:!1})?_n(e):e);return n==="bytes"?r:fe(r)}var xt=O(()=>{ss();$t();Me();de()});var Jt,is=O(()=>{Jt=class extends Map{maxSize;constructor(t){super(),this.maxSize=t}get(t){let n=super.get(t);return super.has(t)&&(super.delete(t),super.set(t,n)),n}set(t,n){if(super.has(t)&&super.delete(
t),super.set(t,n),this.maxSize&&this.size>this.maxSize){let r=super.keys().next().value;r!==void 0&&super.delete(r)}return this}}});var be,gt=O(()=>{Ae();be=class extends q{constructor({address:t}){super(`Address "${t}" is invalid.`,{metaMessages:["- Address must be a hex value of 20 bytes (40 hex characters).","- Address must mat\
ch its checksum counterpart."],name:"InvalidAddressError"})}}});function en(e,t){let n=e.toLowerCase(),r=`${n}.${t}`,o=ma.get(r);if(o)return o;let s=t?`${t}${n}`:n.substring(2),i=oe(ve(s),"bytes"),a=(t?s.substring(`${t}0x`.length):s).split("");for(let u=0;u<40;u+=
2)i[u>>1]>>4>=8&&a[u]&&(a[u]=a[u].toUpperCase()),(i[u>>1]&15)>=8&&a[u+1]&&(a[u+1]=a[u+1].toUpperCase());let c=`0x${a.join("")}`;return ma.set(r,c),c}function yt(e,t){if(!Ee(e,{strict:!1}))throw new be(
{address:e});return en(e,t)}var ma,qr=O(()=>{gt();Me();xt();is();wt();ma=new Jt(8192)});function Ee(e,t){let{strict:n=!0}=t??{};if(!gu.test(e))return!1;if(!n||e.toLowerCase()===e)return!0;let r=pa.get(e);return r===void 0&&(r=en(e)===e,pa.set(e,r)),r}var gu,pa,wt=O(()=>{is();qr();gu=/^0x[a-fA-F0-9]{40}$/,
pa=new Jt(8192)});function zn(e){return typeof e[0]=="string"?Be(e):ha(e)}function ha(e){let t=0;for(let o of e)t+=o.length;let n=new Uint8Array(t),r=0;for(let o of e)n.set(o,r),r+=o.length;return n}function Be(e){let t="";
for(let n of e)t+=n.startsWith("0x")?n.slice(2):n.replace("0x","");return`0x${t}`}var Nt=O(()=>{});var Dn,qn,as=O(()=>{Dn=/^bytes([1-9]|1[0-9]|2[0-9]|3[0-2])?$/,qn=/^(u?int)(8|16|24|32|40|48|56|64|72|80|88|96|104|112|120|128|136|144|152|160|168|176|184|192|200|208|216|224|232|240|248|256)?$/});function tn(e,t){if(e.length!==t.length)throw new kr({expectedLength:e.length,givenLength:t.length});let n=new Array(e.length),r=new Array(e.length);for(let o=0;o<e.length;o++)n[o]=cs(e[o]),r[o]=jr(n[o],
t[o]);return["0x",xa(n,r)].join("")}function cs(e){let t={child:void 0,components:void 0,dynamic:!1,kind:"other",length:null,max:0n,min:0n,param:e,signed:!1,size:0};if(typeof e!="object"||e===null)return t;
let{type:n}=e;if(typeof n!="string")return t;let r=us(n);if(r){let[o,s]=r,i=cs({...e,type:s});return t.kind="array",t.length=o,t.child=i,t.dynamic=o===null||i.dynamic,t}if(n==="tuple"){let{components:o}=e;
return o==null||(t.kind="tuple",t.components=Array.from({length:o.length},(s,i)=>cs(o[i])),t.dynamic=t.components.some(({dynamic:s})=>s)),t}if(n==="address")t.kind="address";else if(n==="bool")t.kind=
"bool";else if(n.startsWith("uint")||n.startsWith("int")){let o=n.startsWith("int"),[,,s="256"]=qn.exec(n)??[],i=o?`i${s}`:s,a=ba.get(i);if(!a){let c=2n**(BigInt(s)-(o?1n:0n))-1n;a=[o?-c-1n:0n,c],ba.set(
i,a)}t.kind="number",t.signed=o,t.size=Number(s),t.min=a[0],t.max=a[1]}else n.startsWith("bytes")?(t.kind="bytes",t.size=Dn.test(n)?Number(n.slice(5)):-1,t.dynamic=!n.split("bytes")[1]):n==="string"&&
(t.kind="string",t.dynamic=!0);return t}function jr(e,t){let{kind:n,param:r}=e;if(n==="array")return yu(e,t);if(n==="tuple")return wu(e,t);if(n==="address"){if(!Ee(t))throw new be({address:t});return`\
000000000000000000000000${t.toLowerCase().slice(2)}`}if(n==="bool"){if(typeof t!="boolean")throw new q(`Invalid boolean value: "${t}" (type: ${typeof t}). Expected: \`true\` or \`false\`.`);return t?`${jn.
slice(1)}1`:jn}if(n==="bytes"){let{size:s}=e;if(typeof t=="string"&&t.length%2===0&&t.startsWith("0x")&&t.indexOf("0x",2)===-1){let i=t.slice(2),a=i.length/2;if(s===0)return Fn(a)+i.padEnd(Math.ceil(a/
32)*64,"0");if(a===s)return i.padEnd(64,"0")}return Eu(t,{param:r}).encoded.slice(2)}if(n==="number"){let{max:s,min:i,signed:a,size:c}=e;if(t>s||t<i)throw new Fe({max:s.toString(),min:i.toString(),signed:a,
size:c/8,value:t.toString()});if(typeof t!="bigint"&&!(typeof t=="number"&&Number.isSafeInteger(t)))return C(t,{size:32,signed:a}).slice(2);let u=(t<0?(1n<<256n)+BigInt(t):t).toString(16);return jn.slice(
u.length)+u}if(n==="string"){let s=Ot(t).slice(2),i=s.length%64;return Fn(s.length/2)+s+(i?jn.slice(i):"")}let o=r.type;throw us(o),o==="tuple"&&r.components.length,new Hr(o,{docsPath:"/docs/contract/\
encodeAbiParameters"})}function yu(e,t){let{length:n}=e,r=e.child;if(!Array.isArray(t))throw new Mr(t);if(n!==null&&t.length!==n)throw new Xt({expectedLength:n,givenLength:t.length,type:`${r.param.type}\
[${n}]`});let o=t.length===0?fs(r.param):r.dynamic,s="";if(o){let i="",a=t.length*32;for(let c=0;c<t.length;c++){let u=jr(r,t[c]);i+=Fn(a),s+=u,a+=Math.ceil(u.length/2)}s=i+s}else for(let i=0;i<t.length;i++)
s+=jr(r,t[i]);return n===null?Fn(t.length)+s:s}function wu(e,t){let n=e.components,r=Array.isArray(t),o=new Array(n.length);for(let i=0;i<n.length;i++){let a=n[i];o[i]=jr(a,t[r?i:a.param.name])}if(e.dynamic)
return xa(n,o);let s="";for(let i=0;i<o.length;i++)s+=o[i];return s}function xa(e,t){let n=0;for(let s=0;s<t.length;s++)n+=e[s].dynamic?32:Math.ceil(t[s].length/2);let r="",o="";for(let s=0;s<t.length;s++){
let i=t[s];e[s].dynamic?(r+=Fn(n),o+=i,n+=Math.ceil(i.length/2)):r+=i}return r+o}function Fn(e){let t=e.toString(16);return jn.slice(t.length)+t}function Eu(e,{param:t}){let[,n]=t.type.split("bytes"),
r=e.length%2?`0x0${e.slice(2)}`:e,o=ce(r);if(!n){let s=r;return o%32!==0&&(s=Hn(s,{dir:"right",size:Math.ceil(o/32)*32})),{dynamic:!0,encoded:Be([Hn(C(o,{size:32})),s])}}if(o!==Number.parseInt(n,10))throw new Rr(
{expectedSize:Number.parseInt(n,10),value:e});return{dynamic:!1,encoded:Hn(r,{dir:"right"})}}function us(e){let t=e.match(/^(.*)\[(\d+)?\]$/);return t?[t[2]?Number(t[2]):null,t[1]]:void 0}function fs(e){
let{type:t}=e;if(t==="string"||t==="bytes"||t.endsWith("[]"))return!0;if(t==="tuple")return e.components.some(fs);let n=us(t);return n?fs({...e,type:n[1]}):!1}var jn,ba,ds=O(()=>{ts();gt();Ae();Mn();wt();
Nt();Lr();je();de();as();jn="0".repeat(64),ba=new Map});function ga(e,t,n,{strict:r}={}){return He(e,{strict:!1})?Su(e,t,n,{strict:r}):vu(e,t,n,{strict:r})}function ya(e,t){if(typeof t=="number"&&t>0&&t>ce(e)-1)throw new kn({offset:t,position:"start",size:ce(
e)})}function wa(e,t,n){if(typeof t=="number"&&typeof n=="number"&&ce(e)!==n-t)throw new kn({offset:n,position:"end",size:ce(e)})}function vu(e,t,n,{strict:r}={}){ya(e,t);let o=e.slice(t,n);return r&&
wa(o,t,n),o}function Su(e,t,n,{strict:r}={}){ya(e,t);let s=`0x${(e.startsWith("0x")?e.slice(2):e.replace("0x","")).slice((t??0)*2,(n??e.length)*2)}`;return r&&wa(s,t,n),s}var Ea=O(()=>{ns();$t();je()});var Gn,Fr,Gr,va=O(()=>{Ae();Gn=class extends q{constructor({offset:t}){super(`Offset \`${t}\` cannot be negative.`,{name:"NegativeOffsetError"})}},Fr=class extends q{constructor({length:t,position:n}){
super(`Position \`${n}\` is out of bounds (\`0 < position < ${t}\`).`,{name:"PositionOutOfBoundsError"})}},Gr=class extends q{constructor({count:t,limit:n}){super(`Recursive read limit of \`${n}\` exce\
eded (recursive read count: \`${t}\`).`,{name:"RecursiveReadLimitExceededError"})}}});function Vn(e,{recursiveReadLimit:t=8192}={}){let n=Object.create(Iu);return n.bytes=e,n._dataView=void 0,n.positionReads=void 0,n.recursiveReadLimit=t,n}var Iu,ls=O(()=>{va();Iu={bytes:new Uint8Array,
get dataView(){let e=this;return e._dataView??=new DataView(this.bytes.buffer??this.bytes,this.bytes.byteOffset,this.bytes.byteLength),e._dataView},position:0,positionReads:void 0,recursiveReadCount:0,
recursiveReadLimit:Number.POSITIVE_INFINITY,assertReadLimit(){if(this.recursiveReadCount>=this.recursiveReadLimit)throw new Gr({count:this.recursiveReadCount+1,limit:this.recursiveReadLimit})},assertPosition(e){
if(e<0||e>this.bytes.length-1)throw new Fr({length:this.bytes.length,position:e})},decrementPosition(e){if(e<0)throw new Gn({offset:e});let t=this.position-e;this.assertPosition(t),this.position=t},incrementPosition(e){
if(e<0)throw new Gn({offset:e});let t=this.position+e;this.assertPosition(t),this.position=t},inspectByte(e){let t=e??this.position;return this.assertPosition(t),this.bytes[t]},inspectBytes(e,t){let n=t??
this.position;return this.assertPosition(n+e-1),this.bytes.subarray(n,n+e)},inspectUint8(e){let t=e??this.position;return this.assertPosition(t),this.bytes[t]},inspectUint16(e){let t=e??this.position;
return this.assertPosition(t+1),this.dataView.getUint16(t)},inspectUint24(e){let t=e??this.position;return this.assertPosition(t+2),(this.dataView.getUint16(t)<<8)+this.dataView.getUint8(t+2)},inspectUint32(e){
let t=e??this.position;return this.assertPosition(t+3),this.dataView.getUint32(t)},pushByte(e){this.assertPosition(this.position),this.bytes[this.position]=e,this.position++},pushBytes(e){this.assertPosition(
this.position+e.length-1),this.bytes.set(e,this.position),this.position+=e.length},pushUint8(e){this.assertPosition(this.position),this.bytes[this.position]=e,this.position++},pushUint16(e){this.assertPosition(
this.position+1),this.dataView.setUint16(this.position,e),this.position+=2},pushUint24(e){this.assertPosition(this.position+2),this.dataView.setUint16(this.position,e>>8),this.dataView.setUint8(this.position+
2,e&255),this.position+=3},pushUint32(e){this.assertPosition(this.position+3),this.dataView.setUint32(this.position,e),this.position+=4},readByte(){this.assertReadLimit(),this._touch();let e=this.inspectByte();
return this.position++,e},readBytes(e,t){this.assertReadLimit(),this._touch();let n=this.inspectBytes(e);return this.position+=t??e,n},readUint8(){this.assertReadLimit(),this._touch();let e=this.inspectUint8();
return this.position+=1,e},readUint16(){this.assertReadLimit(),this._touch();let e=this.inspectUint16();return this.position+=2,e},readUint24(){this.assertReadLimit(),this._touch();let e=this.inspectUint24();
return this.position+=3,e},readUint32(){this.assertReadLimit(),this._touch();let e=this.inspectUint32();return this.position+=4,e},get remaining(){return this.bytes.length-this.position},setPosition(e){
let t=this.position;return this.assertPosition(e),this.position=e,()=>this.position=t},_touch(){if(this.recursiveReadLimit===Number.POSITIVE_INFINITY)return;let e=this.position>>>3,t=this.positionReads;
if(!t||e>=t.length){let r=new Uint8Array(Math.max(e+1,(t?.length??8)*2));t&&r.set(t),t=this.positionReads=r}let n=1<<(this.position&7);t[e]&n?this.recursiveReadCount++:t[e]|=n}}});function Vr(e,t={}){if(typeof t.size<"u"&&_e(e,{size:t.size}),!t.signed&&e.length>0){let r=0;for(;r<e.length&&e[r]===0;)r++;if(e.length-r<=6){let o=0;for(;r<e.length;r++)o=o*256+e[r];return BigInt(o)}}
let n=he(e);return et(n,t)}var Sa=O(()=>{kt();de()});var Kn,ms=O(()=>{Kn=(e,t,n)=>JSON.stringify(e,(r,o)=>{let s=typeof o=="bigint"?o.toString():o;return typeof t=="function"?t(r,s):s},n)});function Au(e,t=0){if(!Number.isInteger(t)||t<0)throw new Kr({decimals:t});let n=e.toString(),r=n.startsWith("-");r&&(n=n.slice(1)),n=n.padStart(t,"0");let o=n.length-t,s=n.slice(0,o),i=n.length;for(;i>
o&&n.charCodeAt(i-1)===48;)i--;let a=n.slice(o,i);return`${r?"-":""}${s||"0"}${a?`.${a}`:""}`}function Aa(e,t="wei"){return Au(e,Ia.gwei-Ia[t])}function Ba(e,t=0){if(!Number.isInteger(t)||t<0)throw new Kr(
{decimals:t});if(!/^-?(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)$/.test(e))throw new ps({value:e});let[n="",r="0"]=e.split("."),o=n.startsWith("-");o&&(n=n.slice(1)),n===""&&(n="0");let s=r.length;for(;s>0&&r.charCodeAt(
s-1)===48;)s--;if(r=r.slice(0,s),t===0)r.length>0&&Number.parseInt(r[0],10)>=5&&(n=`${BigInt(n)+1n}`),r="";else if(r.length>t){let i=r.slice(0,t);if(Number.parseInt(r.slice(t,t+1),10)>=5){let c=Bu(i);
c.length>t?(r=c.slice(1),n=`${BigInt(n)+1n}`):r=c}else r=i}else r=r.padEnd(t,"0");return BigInt(`${o?"-":""}${n}${r}`)}function Bu(e){let t=e.split(""),n=t.length-1;for(;n>=0;){let r=Number.parseInt(t[n],
10)+1;if(r<10)return t[n]=String(r),t.join("");t[n]="0",n--}return`1${t.join("")}`}var Ia,ps,Kr,hs=O(()=>{Ia={wei:0,gwei:9,szabo:12,finney:15,ether:18};ps=class extends Error{name="Value.InvalidDecima\
lNumberError";constructor({value:t}){super(`Value \`${t}\` is not a valid decimal number.`)}},Kr=class extends Error{name="Value.InvalidDecimalsError";constructor({decimals:t}){super(`\`decimals\` must \
be a non-negative integer. Got \`${t}\`.`)}}});function Zr(e,t="wei"){return Aa(e,t)}var Pa=O(()=>{hs()});function Tu(e){let t=Object.entries(e).map(([r,o])=>o===void 0||o===!1?null:[r,o]).filter(Boolean),n=t.reduce((r,[o])=>Math.max(r,o.length),0);return t.map(([r,o])=>`  ${`${r}:`.padEnd(n+1)}  ${o}`).join(
`
`)}var Wr,Yr,Qr,Xr=O(()=>{Ae();Wr=class extends q{constructor({v:t}){super(`Invalid \`v\` value "${t}". Expected 27 or 28.`,{name:"InvalidLegacyVError"})}},Yr=class extends q{constructor({transaction:t}){
super("Cannot infer a transaction type from provided transaction.",{metaMessages:["Provided Transaction:","{",Tu(t),"}","","To infer the type, either provide:","- a `type` to the Transaction, or","- a\
n EIP-1559 Transaction with `maxFeePerGas`, or","- an EIP-2930 Transaction with `gasPrice` & `accessList`, or","- an EIP-4844 Transaction with `blobs`, `blobVersionedHashes`, `sidecars`, or","- an EIP\
-7702 Transaction with `authorizationList`, or","- a Legacy Transaction with `gasPrice`"],name:"InvalidSerializableTransactionError"})}},Qr=class extends q{constructor({storageKey:t}){super(`Size for \
storage key "${t}" is invalid. Expected 32 bytes. Got ${Math.floor((t.length-2)/2)} bytes.`,{name:"InvalidStorageKeySizeError"})}}});function _t(e){if(e?.reason)return e.reason;if(typeof DOMException=="function")return new DOMException("This operation was aborted","AbortError");let t=new Error("This operation was aborted");return t.
name="AbortError",t}function $a(e){return typeof e=="object"&&e!==null&&"name"in e&&e.name==="AbortError"}var bs=O(()=>{});function Pu(e,t,n,r){if(typeof e.setBigUint64=="function")return e.setBigUint64(t,n,r);let o=BigInt(32),s=BigInt(4294967295),i=Number(n>>o&s),a=Number(n&s),c=r?4:0,u=r?0:4;e.setUint32(t+c,i,r),e.setUint32(
t+u,a,r)}function Ra(e,t,n){return e&t^~e&n}function ka(e,t,n){return e&t^e&n^t&n}var eo,rt,Oa=O(()=>{ze();eo=class extends ht{constructor(t,n,r,o){super(),this.finished=!1,this.length=0,this.pos=0,this.
destroyed=!1,this.blockLen=t,this.outputLen=n,this.padOffset=r,this.isLE=o,this.buffer=new Uint8Array(t),this.view=Cr(this.buffer)}update(t){nt(this),t=bt(t),Ge(t);let{view:n,buffer:r,blockLen:o}=this,
s=t.length;for(let i=0;i<s;){let a=Math.min(o-this.pos,s-i);if(a===o){let c=Cr(t);for(;o<=s-i;i+=o)this.process(c,i);continue}r.set(t.subarray(i,i+a),this.pos),this.pos+=a,i+=a,this.pos===o&&(this.process(
n,0),this.pos=0)}return this.length+=t.length,this.roundClean(),this}digestInto(t){nt(this),Ur(t,this),this.finished=!0;let{buffer:n,view:r,blockLen:o,isLE:s}=this,{pos:i}=this;n[i++]=128,Ve(this.buffer.
subarray(i)),this.padOffset>o-i&&(this.process(r,0),i=0);for(let m=i;m<o;m++)n[m]=0;Pu(r,o-8,BigInt(this.length*8),s),this.process(r,0);let a=Cr(t),c=this.outputLen;if(c%4)throw new Error("_sha2: outp\
utLen should be aligned to 32bit");let u=c/4,d=this.get();if(u>d.length)throw new Error("_sha2: outputLen bigger than state");for(let m=0;m<u;m++)a.setUint32(4*m,d[m],s)}digest(){let{buffer:t,outputLen:n}=this;
this.digestInto(t);let r=t.slice(0,n);return this.destroy(),r}_cloneInto(t){t||(t=new this.constructor),t.set(...this.get());let{blockLen:n,buffer:r,length:o,finished:s,destroyed:i,pos:a}=this;return t.
destroyed=i,t.finished=s,t.length=o,t.pos=a,o%n&&t.buffer.set(r),t}clone(){return this._cloneInto()}},rt=Uint32Array.from([1779033703,3144134277,1013904242,2773480762,1359893119,2600822924,528734635,1541459225])});var $u,Et,to,Oe,Zn=O(()=>{Oa();ze();$u=Uint32Array.from([1116352408,1899447441,3049323471,3921009573,961987163,1508970993,2453635748,2870763221,3624381080,310598401,607225278,1426881987,1925078388,2162078206,
2614888103,3248222580,3835390401,4022224774,264347078,604807628,770255983,1249150122,1555081692,1996064986,2554220882,2821834349,2952996808,3210313671,3336571891,3584528711,113926993,338241895,666307205,
773529912,1294757372,1396182291,1695183700,1986661051,2177026350,2456956037,2730485921,2820302411,3259730800,3345764771,3516065817,3600352804,4094571909,275423344,430227734,506948616,659060556,883997877,
958139571,1322822218,1537002063,1747873779,1955562222,2024104815,2227730452,2361852424,2428436474,2756734187,3204031479,3329325298]),Et=new Uint32Array(64),to=class extends eo{constructor(t=32){super(
64,t,8,!1),this.A=rt[0]|0,this.B=rt[1]|0,this.C=rt[2]|0,this.D=rt[3]|0,this.E=rt[4]|0,this.F=rt[5]|0,this.G=rt[6]|0,this.H=rt[7]|0}get(){let{A:t,B:n,C:r,D:o,E:s,F:i,G:a,H:c}=this;return[t,n,r,o,s,i,a,
c]}set(t,n,r,o,s,i,a,c){this.A=t|0,this.B=n|0,this.C=r|0,this.D=o|0,this.E=s|0,this.F=i|0,this.G=a|0,this.H=c|0}process(t,n){for(let m=0;m<16;m++,n+=4)Et[m]=t.getUint32(n,!1);for(let m=16;m<64;m++){let x=Et[m-
15],f=Et[m-2],B=Ue(x,7)^Ue(x,18)^x>>>3,E=Ue(f,17)^Ue(f,19)^f>>>10;Et[m]=E+Et[m-7]+B+Et[m-16]|0}let{A:r,B:o,C:s,D:i,E:a,F:c,G:u,H:d}=this;for(let m=0;m<64;m++){let x=Ue(a,6)^Ue(a,11)^Ue(a,25),f=d+x+Ra(
a,c,u)+$u[m]+Et[m]|0,E=(Ue(r,2)^Ue(r,13)^Ue(r,22))+ka(r,o,s)|0;d=u,u=c,c=a,a=i+f|0,i=s,s=o,o=r,r=f+E|0}r=r+this.A|0,o=o+this.B|0,s=s+this.C|0,i=i+this.D|0,a=a+this.E|0,c=c+this.F|0,u=u+this.G|0,d=d+this.
H|0,this.set(r,o,s,i,a,c,u,d)}roundClean(){Ve(Et)}destroy(){this.set(0,0,0,0,0,0,0,0),Ve(this.buffer)}},Oe=zr(()=>new to)});var no,gs,Ha=O(()=>{ze();no=class extends ht{constructor(t,n){super(),this.finished=!1,this.destroyed=!1,na(t);let r=bt(n);if(this.iHash=t.create(),typeof this.iHash.update!="function")throw new Error(
"Expected instance of class which extends utils.Hash");this.blockLen=this.iHash.blockLen,this.outputLen=this.iHash.outputLen;let o=this.blockLen,s=new Uint8Array(o);s.set(r.length>o?t.create().update(
r).digest():r);for(let i=0;i<s.length;i++)s[i]^=54;this.iHash.update(s),this.oHash=t.create();for(let i=0;i<s.length;i++)s[i]^=106;this.oHash.update(s),Ve(s)}update(t){return nt(this),this.iHash.update(
t),this}digestInto(t){nt(this),Ge(t,this.outputLen),this.finished=!0,this.iHash.digestInto(t),this.oHash.update(t),this.oHash.digestInto(t),this.destroy()}digest(){let t=new Uint8Array(this.oHash.outputLen);
return this.digestInto(t),t}_cloneInto(t){t||(t=Object.create(Object.getPrototypeOf(this),{}));let{oHash:n,iHash:r,finished:o,destroyed:s,blockLen:i,outputLen:a}=this;return t=t,t.finished=o,t.destroyed=
s,t.blockLen=i,t.outputLen=a,t.oHash=n._cloneInto(t.oHash),t.iHash=r._cloneInto(t.iHash),t}clone(){return this._cloneInto()}destroy(){this.destroyed=!0,this.oHash.destroy(),this.iHash.destroy()}},gs=(e,t,n)=>new no(
e,t).update(n).digest();gs.create=(e,t)=>new no(e,t)});function nn(e){return e instanceof Uint8Array||ArrayBuffer.isView(e)&&e.constructor.name==="Uint8Array"}function st(e){if(!nn(e))throw new Error("Uint8Array expected")}function rn(e,t){if(typeof t!="b\
oolean")throw new Error(e+" boolean expected, got "+t)}function Wn(e){let t=e.toString(16);return t.length&1?"0"+t:t}function Na(e){if(typeof e!="string")throw new Error("hex string expected, got "+typeof e);
return e===""?Es:BigInt("0x"+e)}function it(e){if(st(e),_a)return e.toHex();let t="";for(let n=0;n<e.length;n++)t+=Ru[e[n]];return t}function Ma(e){if(e>=ot._0&&e<=ot._9)return e-ot._0;if(e>=ot.A&&e<=
ot.F)return e-(ot.A-10);if(e>=ot.a&&e<=ot.f)return e-(ot.a-10)}function Yn(e){if(typeof e!="string")throw new Error("hex string expected, got "+typeof e);if(_a)return Uint8Array.fromHex(e);let t=e.length,
n=t/2;if(t%2)throw new Error("hex string expected, got unpadded hex of length "+t);let r=new Uint8Array(n);for(let o=0,s=0;o<n;o++,s+=2){let i=Ma(e.charCodeAt(s)),a=Ma(e.charCodeAt(s+1));if(i===void 0||
a===void 0){let c=e[s]+e[s+1];throw new Error('hex string expected, got non-hex character "'+c+'" at index '+s)}r[o]=i*16+a}return r}function me(e){return Na(it(e))}function vs(e){return st(e),Na(it(Uint8Array.
from(e).reverse()))}function ie(e,t){return Yn(e.toString(16).padStart(t*2,"0"))}function Ss(e,t){return ie(e,t).reverse()}function se(e,t,n){let r;if(typeof t=="string")try{r=Yn(t)}catch(s){throw new Error(
e+" must be hex string or Uint8Array, cause: "+s)}else if(nn(t))r=Uint8Array.from(t);else throw new Error(e+" must be hex string or Uint8Array");let o=r.length;if(typeof n=="number"&&o!==n)throw new Error(
e+" of length "+n+" expected, got "+o);return r}function ee(...e){let t=0;for(let r=0;r<e.length;r++){let o=e[r];st(o),t+=o.length}let n=new Uint8Array(t);for(let r=0,o=0;r<e.length;r++){let s=e[r];n.
set(s,o),o+=s.length}return n}function oo(e){if(typeof e!="string")throw new Error("string expected");return new Uint8Array(new TextEncoder().encode(e))}function Ut(e,t,n){return ys(e)&&ys(t)&&ys(n)&&
t<=e&&e<n}function at(e,t,n,r){if(!Ut(t,n,r))throw new Error("expected valid "+e+": "+n+" <= n < "+r+", got "+t)}function vt(e){let t;for(t=0;e>Es;e>>=ro,t+=1);return t}function Ua(e,t){return e>>BigInt(
t)&ro}function Ca(e,t,n){if(typeof e!="number"||e<2)throw new Error("hashLen must be a number");if(typeof t!="number"||t<2)throw new Error("qByteLen must be a number");if(typeof n!="function")throw new Error(
"hmacFn must be a function");let r=ws(e),o=ws(e),s=0,i=()=>{r.fill(1),o.fill(0),s=0},a=(...m)=>n(o,r,...m),c=(m=ws(0))=>{o=a(La([0]),m),r=a(),m.length!==0&&(o=a(La([1]),m),r=a())},u=()=>{if(s++>=1e3)throw new Error(
"drbg: tried 1000 values");let m=0,x=[];for(;m<t;){r=a();let f=r.slice();x.push(f),m+=r.length}return ee(...x)};return(m,x)=>{i(),c(m);let f;for(;!(f=x(u()));)c();return i(),f}}function ct(e,t,n={}){let r=(o,s,i)=>{
let a=ku[s];if(typeof a!="function")throw new Error("invalid validator function");let c=e[o];if(!(i&&c===void 0)&&!a(c,e))throw new Error("param "+String(o)+" is invalid. Expected "+s+", got "+c)};for(let[
o,s]of Object.entries(t))r(o,s,!1);for(let[o,s]of Object.entries(n))r(o,s,!0);return e}function Qn(e){let t=new WeakMap;return(n,...r)=>{let o=t.get(n);if(o!==void 0)return o;let s=e(n,...r);return t.
set(n,s),s}}var Es,ro,_a,Ru,ot,ys,De,ws,La,ku,Is,ft=O(()=>{Es=BigInt(0),ro=BigInt(1);_a=typeof Uint8Array.from([]).toHex=="function"&&typeof Uint8Array.fromHex=="function",Ru=Array.from({length:256},(e,t)=>t.
toString(16).padStart(2,"0"));ot={_0:48,_9:57,A:65,F:70,a:97,f:102};ys=e=>typeof e=="bigint"&&Es<=e;De=e=>(ro<<BigInt(e))-ro,ws=e=>new Uint8Array(e),La=e=>Uint8Array.from(e);ku={bigint:e=>typeof e=="b\
igint",function:e=>typeof e=="function",boolean:e=>typeof e=="boolean",string:e=>typeof e=="string",stringOrUint8Array:e=>typeof e=="string"||nn(e),isSafeInteger:e=>Number.isSafeInteger(e),array:e=>Array.
isArray(e),field:(e,t)=>t.Fp.isValid(e),hash:e=>typeof e=="function"&&Number.isSafeInteger(e.outputLen)};Is=()=>{throw new Error("not implemented")}});function xe(e,t){let n=e%t;return n>=Pe?n:t+n}function Le(e,t,n){let r=e;for(;t-- >Pe;)r*=r,r%=n;return r}function so(e,t){if(e===Pe)throw new Error("invert: expected non-zero number");if(t<=Pe)throw new Error(
"invert: expected positive modulus, got "+t);let n=xe(e,t),r=t,o=Pe,s=Te,i=Te,a=Pe;for(;n!==Pe;){let u=r/n,d=r%n,m=o-i*u,x=s-a*u;r=n,n=d,o=i,s=a,i=m,a=x}if(r!==Te)throw new Error("invert: does not exi\
st");return xe(o,t)}function ja(e,t){let n=(e.ORDER+Te)/za,r=e.pow(t,n);if(!e.eql(e.sqr(r),t))throw new Error("Cannot find square root");return r}function Hu(e,t){let n=(e.ORDER-Da)/qa,r=e.mul(t,Ct),o=e.
pow(r,n),s=e.mul(t,o),i=e.mul(e.mul(s,Ct),o),a=e.mul(s,e.sub(i,e.ONE));if(!e.eql(e.sqr(a),t))throw new Error("Cannot find square root");return a}function Mu(e){if(e<BigInt(3))throw new Error("sqrt is \
not defined for small field");let t=e-Te,n=0;for(;t%Ct===Pe;)t/=Ct,n++;let r=Ct,o=ut(e);for(;Xn(o,r)===1;)if(r++>1e3)throw new Error("Cannot find square root: probably non-prime P");if(n===1)return ja;
let s=o.pow(r,t),i=(t+Te)/Ct;return function(c,u){if(c.is0(u))return u;if(Xn(c,u)!==1)throw new Error("Cannot find square root");let d=n,m=c.mul(c.ONE,s),x=c.pow(u,t),f=c.pow(u,i);for(;!c.eql(x,c.ONE);){
if(c.is0(x))return c.ZERO;let B=1,E=c.sqr(x);for(;!c.eql(E,c.ONE);)if(B++,E=c.sqr(E),B===d)throw new Error("Cannot find square root");let F=Te<<BigInt(d-B-1),D=c.pow(m,F);d=B,m=c.sqr(D),x=c.mul(x,m),f=
c.mul(f,D)}return f}}function Lu(e){return e%za===Ou?ja:e%qa===Da?Hu:Mu(e)}function io(e){let t={ORDER:"bigint",MASK:"bigint",BYTES:"isSafeInteger",BITS:"isSafeInteger"},n=Nu.reduce((r,o)=>(r[o]="func\
tion",r),t);return ct(e,n)}function Jn(e,t,n){if(n<Pe)throw new Error("invalid exponent, negatives unsupported");if(n===Pe)return e.ONE;if(n===Te)return t;let r=e.ONE,o=t;for(;n>Pe;)n&Te&&(r=e.mul(r,o)),
o=e.sqr(o),n>>=Te;return r}function Ke(e,t,n=!1){let r=new Array(t.length).fill(n?e.ZERO:void 0),o=t.reduce((i,a,c)=>e.is0(a)?i:(r[c]=i,e.mul(i,a)),e.ONE),s=e.inv(o);return t.reduceRight((i,a,c)=>e.is0(
a)?i:(r[c]=e.mul(i,r[c]),e.mul(i,a)),s),r}function Xn(e,t){let n=(e.ORDER-Te)/Ct,r=e.pow(t,n),o=e.eql(r,e.ONE),s=e.eql(r,e.ZERO),i=e.eql(r,e.neg(e.ONE));if(!o&&!s&&!i)throw new Error("invalid Legendre\
 symbol result");return o?1:s?0:-1}function As(e,t){t!==void 0&&Mt(t);let n=t!==void 0?t:e.toString(2).length,r=Math.ceil(n/8);return{nBitLength:n,nByteLength:r}}function ut(e,t,n=!1,r={}){if(e<=Pe)throw new Error(
"invalid field: expected ORDER > 0, got "+e);let{nBitLength:o,nByteLength:s}=As(e,t);if(s>2048)throw new Error("invalid field: expected ORDER of <= 2048 bytes");let i,a=Object.freeze({ORDER:e,isLE:n,BITS:o,
BYTES:s,MASK:De(o),ZERO:Pe,ONE:Te,create:c=>xe(c,e),isValid:c=>{if(typeof c!="bigint")throw new Error("invalid field element: expected bigint, got "+typeof c);return Pe<=c&&c<e},is0:c=>c===Pe,isOdd:c=>(c&
Te)===Te,neg:c=>xe(-c,e),eql:(c,u)=>c===u,sqr:c=>xe(c*c,e),add:(c,u)=>xe(c+u,e),sub:(c,u)=>xe(c-u,e),mul:(c,u)=>xe(c*u,e),pow:(c,u)=>Jn(a,c,u),div:(c,u)=>xe(c*so(u,e),e),sqrN:c=>c*c,addN:(c,u)=>c+u,subN:(c,u)=>c-
u,mulN:(c,u)=>c*u,inv:c=>so(c,e),sqrt:r.sqrt||(c=>(i||(i=Lu(e)),i(a,c))),toBytes:c=>n?Ss(c,s):ie(c,s),fromBytes:c=>{if(c.length!==s)throw new Error("Field.fromBytes: expected "+s+" bytes, got "+c.length);
return n?vs(c):me(c)},invertBatch:c=>Ke(a,c),cmov:(c,u,d)=>d?u:c});return Object.freeze(a)}function Fa(e){if(typeof e!="bigint")throw new Error("field order must be bigint");let t=e.toString(2).length;
return Math.ceil(t/8)}function er(e){let t=Fa(e);return t+Math.ceil(t/2)}function ao(e,t,n=!1){let r=e.length,o=Fa(t),s=er(t);if(r<16||r<s||r>1024)throw new Error("expected "+s+"-1024 bytes of input, \
got "+r);let i=n?vs(e):me(e),a=xe(i,t-Te)+Te;return n?Ss(a,o):ie(a,o)}var Pe,Te,Ct,Ou,za,Da,qa,Nu,St=O(()=>{ze();ft();Pe=BigInt(0),Te=BigInt(1),Ct=BigInt(2),Ou=BigInt(3),za=BigInt(4),Da=BigInt(5),qa=BigInt(
8);Nu=["create","isValid","is0","neg","inv","sqrt","sqr","eql","add","sub","mul","pow","div","addN","subN","mulN","sqrN"]});function Bs(e,t){let n=t.negate();return e?n:t}function Ka(e,t){if(!Number.isSafeInteger(e)||e<=0||e>t)throw new Error("invalid window size, expected [1.."+t+"], got W="+e)}function Ts(e,t){Ka(e,t);let n=Math.
ceil(t/e)+1,r=2**(e-1),o=2**e,s=De(e),i=BigInt(e);return{windows:n,windowSize:r,mask:s,maxNumber:o,shiftBy:i}}function Va(e,t,n){let{windowSize:r,mask:o,maxNumber:s,shiftBy:i}=n,a=Number(e&o),c=e>>i;a>
r&&(a-=s,c+=Rs);let u=t*r,d=u+Math.abs(a)-1,m=a===0,x=a<0,f=t%2!==0;return{nextN:c,offset:d,isZero:m,isNeg:x,isNegF:f,offsetF:u}}function Uu(e,t){if(!Array.isArray(e))throw new Error("array expected");
e.forEach((n,r)=>{if(!(n instanceof t))throw new Error("invalid point at index "+r)})}function Cu(e,t){if(!Array.isArray(e))throw new Error("array of scalars expected");e.forEach((n,r)=>{if(!t.isValid(
n))throw new Error("invalid scalar at index "+r)})}function $s(e){return Za.get(e)||1}function Wa(e,t){return{constTimeNegate:Bs,hasPrecomputes(n){return $s(n)!==1},unsafeLadder(n,r,o=e.ZERO){let s=n;
for(;r>Ga;)r&Rs&&(o=o.add(s)),s=s.double(),r>>=Rs;return o},precomputeWindow(n,r){let{windows:o,windowSize:s}=Ts(r,t),i=[],a=n,c=a;for(let u=0;u<o;u++){c=a,i.push(c);for(let d=1;d<s;d++)c=c.add(a),i.push(
c);a=c.double()}return i},wNAF(n,r,o){let s=e.ZERO,i=e.BASE,a=Ts(n,t);for(let c=0;c<a.windows;c++){let{nextN:u,offset:d,isZero:m,isNeg:x,isNegF:f,offsetF:B}=Va(o,c,a);o=u,m?i=i.add(Bs(f,r[B])):s=s.add(
Bs(x,r[d]))}return{p:s,f:i}},wNAFUnsafe(n,r,o,s=e.ZERO){let i=Ts(n,t);for(let a=0;a<i.windows&&o!==Ga;a++){let{nextN:c,offset:u,isZero:d,isNeg:m}=Va(o,a,i);if(o=c,!d){let x=r[u];s=s.add(m?x.negate():x)}}
return s},getPrecomputes(n,r,o){let s=Ps.get(r);return s||(s=this.precomputeWindow(r,n),n!==1&&Ps.set(r,o(s))),s},wNAFCached(n,r,o){let s=$s(n);return this.wNAF(s,this.getPrecomputes(s,n,o),r)},wNAFCachedUnsafe(n,r,o,s){
let i=$s(n);return i===1?this.unsafeLadder(n,r,s):this.wNAFUnsafe(i,this.getPrecomputes(i,n,o),r,s)},setWindowSize(n,r){Ka(r,t),Za.set(n,r),Ps.delete(n)}}}function Ya(e,t,n,r){Uu(n,e),Cu(r,t);let o=n.
length,s=r.length;if(o!==s)throw new Error("arrays of points and scalars must have equal length");let i=e.ZERO,a=vt(BigInt(o)),c=1;a>12?c=a-3:a>4?c=a-2:a>0&&(c=2);let u=De(c),d=new Array(Number(u)+1).
fill(i),m=Math.floor((t.BITS-1)/c)*c,x=i;for(let f=m;f>=0;f-=c){d.fill(i);for(let E=0;E<s;E++){let F=r[E],D=Number(F>>BigInt(f)&u);d[D]=d[D].add(n[E])}let B=i;for(let E=d.length-1,F=i;E>0;E--)F=F.add(
d[E]),B=B.add(F);if(x=x.add(B),f!==0)for(let E=0;E<c;E++)x=x.double()}return x}function ks(e){return io(e.Fp),ct(e,{n:"bigint",h:"bigint",Gx:"field",Gy:"field"},{nBitLength:"isSafeInteger",nByteLength:"\
isSafeInteger"}),Object.freeze({...As(e.n,e.nBitLength),...e,p:e.Fp.ORDER})}var Ga,Rs,Ps,Za,Qa=O(()=>{St();ft();Ga=BigInt(0),Rs=BigInt(1);Ps=new WeakMap,Za=new WeakMap});function Xa(e){e.lowS!==void 0&&rn("lowS",e.lowS),e.prehash!==void 0&&rn("prehash",e.prehash)}function zu(e){let t=ks(e);ct(t,{a:"field",b:"field"},{allowInfinityPoint:"boolean",allowedPrivateKeyLengths:"\
array",clearCofactor:"function",fromBytes:"function",isTorsionFree:"function",toBytes:"function",wrapPrivateKey:"boolean"});let{endo:n,Fp:r,a:o}=t;if(n){if(!r.eql(o,r.ZERO))throw new Error("invalid en\
do: CURVE.a must be 0");if(typeof n!="object"||typeof n.beta!="bigint"||typeof n.splitScalar!="function")throw new Error('invalid endo: expected "beta": bigint and "splitScalar": function')}return Object.
freeze({...t})}function Os(e,t){return it(ie(e,t))}function co(e){let t=zu(e),{Fp:n}=t,r=ut(t.n,t.nBitLength),o=t.toBytes||((P,p,I)=>{let $=p.toAffine();return ee(Uint8Array.from([4]),n.toBytes($.x),n.
toBytes($.y))}),s=t.fromBytes||(P=>{let p=P.subarray(1),I=n.fromBytes(p.subarray(0,n.BYTES)),$=n.fromBytes(p.subarray(n.BYTES,2*n.BYTES));return{x:I,y:$}});function i(P){let{a:p,b:I}=t,$=n.sqr(P),L=n.
mul($,P);return n.add(n.add(L,n.mul(P,p)),I)}function a(P,p){let I=n.sqr(p),$=i(P);return n.eql(I,$)}if(!a(t.Gx,t.Gy))throw new Error("bad curve params: generator point");let c=n.mul(n.pow(t.a,tr),Ms),
u=n.mul(n.sqr(t.b),BigInt(27));if(n.is0(n.add(c,u)))throw new Error("bad curve params: a or b");function d(P){return Ut(P,te,t.n)}function m(P){let{allowedPrivateKeyLengths:p,nByteLength:I,wrapPrivateKey:$,
n:L}=t;if(p&&typeof P!="bigint"){if(nn(P)&&(P=it(P)),typeof P!="string"||!p.includes(P.length))throw new Error("invalid private key");P=P.padStart(I*2,"0")}let V;try{V=typeof P=="bigint"?P:me(se("priv\
ate key",P,I))}catch{throw new Error("invalid private key, expected hex or "+I+" bytes, got "+typeof P)}return $&&(V=xe(V,L)),at("private key",V,te,L),V}function x(P){if(!(P instanceof E))throw new Error(
"ProjectivePoint expected")}let f=Qn((P,p)=>{let{px:I,py:$,pz:L}=P;if(n.eql(L,n.ONE))return{x:I,y:$};let V=P.is0();p==null&&(p=V?n.ONE:n.inv(L));let W=n.mul(I,p),Z=n.mul($,p),N=n.mul(L,p);if(V)return{
x:n.ZERO,y:n.ZERO};if(!n.eql(N,n.ONE))throw new Error("invZ was invalid");return{x:W,y:Z}}),B=Qn(P=>{if(P.is0()){if(t.allowInfinityPoint&&!n.is0(P.py))return;throw new Error("bad point: ZERO")}let{x:p,
y:I}=P.toAffine();if(!n.isValid(p)||!n.isValid(I))throw new Error("bad point: x or y not FE");if(!a(p,I))throw new Error("bad point: equation left != right");if(!P.isTorsionFree())throw new Error("bad\
 point: not in prime-order subgroup");return!0});class E{constructor(p,I,$){if(p==null||!n.isValid(p))throw new Error("x required");if(I==null||!n.isValid(I)||n.is0(I))throw new Error("y required");if($==
null||!n.isValid($))throw new Error("z required");this.px=p,this.py=I,this.pz=$,Object.freeze(this)}static fromAffine(p){let{x:I,y:$}=p||{};if(!p||!n.isValid(I)||!n.isValid($))throw new Error("invalid\
 affine point");if(p instanceof E)throw new Error("projective point not allowed");let L=V=>n.eql(V,n.ZERO);return L(I)&&L($)?E.ZERO:new E(I,$,n.ONE)}get x(){return this.toAffine().x}get y(){return this.
toAffine().y}static normalizeZ(p){let I=Ke(n,p.map($=>$.pz));return p.map(($,L)=>$.toAffine(I[L])).map(E.fromAffine)}static fromHex(p){let I=E.fromAffine(s(se("pointHex",p)));return I.assertValidity(),
I}static fromPrivateKey(p){return E.BASE.multiply(m(p))}static msm(p,I){return Ya(E,r,p,I)}_setWindowSize(p){K.setWindowSize(this,p)}assertValidity(){B(this)}hasEvenY(){let{y:p}=this.toAffine();if(n.isOdd)
return!n.isOdd(p);throw new Error("Field doesn't support isOdd")}equals(p){x(p);let{px:I,py:$,pz:L}=this,{px:V,py:W,pz:Z}=p,N=n.eql(n.mul(I,Z),n.mul(V,L)),l=n.eql(n.mul($,Z),n.mul(W,L));return N&&l}negate(){
return new E(this.px,n.neg(this.py),this.pz)}double(){let{a:p,b:I}=t,$=n.mul(I,tr),{px:L,py:V,pz:W}=this,Z=n.ZERO,N=n.ZERO,l=n.ZERO,h=n.mul(L,L),y=n.mul(V,V),b=n.mul(W,W),g=n.mul(L,V);return g=n.add(g,
g),l=n.mul(L,W),l=n.add(l,l),Z=n.mul(p,l),N=n.mul($,b),N=n.add(Z,N),Z=n.sub(y,N),N=n.add(y,N),N=n.mul(Z,N),Z=n.mul(g,Z),l=n.mul($,l),b=n.mul(p,b),g=n.sub(h,b),g=n.mul(p,g),g=n.add(g,l),l=n.add(h,h),h=
n.add(l,h),h=n.add(h,b),h=n.mul(h,g),N=n.add(N,h),b=n.mul(V,W),b=n.add(b,b),h=n.mul(b,g),Z=n.sub(Z,h),l=n.mul(b,y),l=n.add(l,l),l=n.add(l,l),new E(Z,N,l)}add(p){x(p);let{px:I,py:$,pz:L}=this,{px:V,py:W,
pz:Z}=p,N=n.ZERO,l=n.ZERO,h=n.ZERO,y=t.a,b=n.mul(t.b,tr),g=n.mul(I,V),w=n.mul($,W),A=n.mul(L,Z),_=n.add(I,$),G=n.add(V,W);_=n.mul(_,G),G=n.add(g,w),_=n.sub(_,G),G=n.add(I,L);let Q=n.add(V,Z);return G=
n.mul(G,Q),Q=n.add(g,A),G=n.sub(G,Q),Q=n.add($,L),N=n.add(W,Z),Q=n.mul(Q,N),N=n.add(w,A),Q=n.sub(Q,N),h=n.mul(y,G),N=n.mul(b,A),h=n.add(N,h),N=n.sub(w,h),h=n.add(w,h),l=n.mul(N,h),w=n.add(g,g),w=n.add(
w,g),A=n.mul(y,A),G=n.mul(b,G),w=n.add(w,A),A=n.sub(g,A),A=n.mul(y,A),G=n.add(G,A),g=n.mul(w,G),l=n.add(l,g),g=n.mul(Q,G),N=n.mul(_,N),N=n.sub(N,g),g=n.mul(_,w),h=n.mul(Q,h),h=n.add(h,g),new E(N,l,h)}subtract(p){
return this.add(p.negate())}is0(){return this.equals(E.ZERO)}wNAF(p){return K.wNAFCached(this,p,E.normalizeZ)}multiplyUnsafe(p){let{endo:I,n:$}=t;at("scalar",p,qe,$);let L=E.ZERO;if(p===qe)return L;if(this.
is0()||p===te)return this;if(!I||K.hasPrecomputes(this))return K.wNAFCachedUnsafe(this,p,E.normalizeZ);let{k1neg:V,k1:W,k2neg:Z,k2:N}=I.splitScalar(p),l=L,h=L,y=this;for(;W>qe||N>qe;)W&te&&(l=l.add(y)),
N&te&&(h=h.add(y)),y=y.double(),W>>=te,N>>=te;return V&&(l=l.negate()),Z&&(h=h.negate()),h=new E(n.mul(h.px,I.beta),h.py,h.pz),l.add(h)}multiply(p){let{endo:I,n:$}=t;at("scalar",p,te,$);let L,V;if(I){
let{k1neg:W,k1:Z,k2neg:N,k2:l}=I.splitScalar(p),{p:h,f:y}=this.wNAF(Z),{p:b,f:g}=this.wNAF(l);h=K.constTimeNegate(W,h),b=K.constTimeNegate(N,b),b=new E(n.mul(b.px,I.beta),b.py,b.pz),L=h.add(b),V=y.add(
g)}else{let{p:W,f:Z}=this.wNAF(p);L=W,V=Z}return E.normalizeZ([L,V])[0]}multiplyAndAddUnsafe(p,I,$){let L=E.BASE,V=(Z,N)=>N===qe||N===te||!Z.equals(L)?Z.multiplyUnsafe(N):Z.multiply(N),W=V(this,I).add(
V(p,$));return W.is0()?void 0:W}toAffine(p){return f(this,p)}isTorsionFree(){let{h:p,isTorsionFree:I}=t;if(p===te)return!0;if(I)return I(E,this);throw new Error("isTorsionFree() has not been declared \
for the elliptic curve")}clearCofactor(){let{h:p,clearCofactor:I}=t;return p===te?this:I?I(E,this):this.multiplyUnsafe(t.h)}toRawBytes(p=!0){return rn("isCompressed",p),this.assertValidity(),o(E,this,
p)}toHex(p=!0){return rn("isCompressed",p),it(this.toRawBytes(p))}}E.BASE=new E(t.Gx,t.Gy,n.ONE),E.ZERO=new E(n.ZERO,n.ONE,n.ZERO);let{endo:F,nBitLength:D}=t,K=Wa(E,F?Math.ceil(D/2):D);return{CURVE:t,
ProjectivePoint:E,normPrivateKeyToScalar:m,weierstrassEquation:i,isWithinCurveOrder:d}}function Du(e){let t=ks(e);return ct(t,{hash:"hash",hmac:"function",randomBytes:"function"},{bits2int:"function",
bits2int_modN:"function",lowS:"boolean"}),Object.freeze({lowS:!0,...t})}function Ja(e){let t=Du(e),{Fp:n,n:r,nByteLength:o,nBitLength:s}=t,i=n.BYTES+1,a=2*n.BYTES+1;function c(b){return xe(b,r)}function u(b){
return so(b,r)}let{ProjectivePoint:d,normPrivateKeyToScalar:m,weierstrassEquation:x,isWithinCurveOrder:f}=co({...t,toBytes(b,g,w){let A=g.toAffine(),_=n.toBytes(A.x),G=ee;return rn("isCompressed",w),w?
G(Uint8Array.from([g.hasEvenY()?2:3]),_):G(Uint8Array.from([4]),_,n.toBytes(A.y))},fromBytes(b){let g=b.length,w=b[0],A=b.subarray(1);if(g===i&&(w===2||w===3)){let _=me(A);if(!Ut(_,te,n.ORDER))throw new Error(
"Point is not on curve");let G=x(_),Q;try{Q=n.sqrt(G)}catch(U){let T=U instanceof Error?": "+U.message:"";throw new Error("Point is not on curve"+T)}let ye=(Q&te)===te;return(w&1)===1!==ye&&(Q=n.neg(Q)),
{x:_,y:Q}}else if(g===a&&w===4){let _=n.fromBytes(A.subarray(0,n.BYTES)),G=n.fromBytes(A.subarray(n.BYTES,2*n.BYTES));return{x:_,y:G}}else{let _=i,G=a;throw new Error("invalid Point, expected length o\
f "+_+", or uncompressed "+G+", got "+g)}}});function B(b){let g=r>>te;return b>g}function E(b){return B(b)?c(-b):b}let F=(b,g,w)=>me(b.slice(g,w));class D{constructor(g,w,A){at("r",g,te,r),at("s",w,te,
r),this.r=g,this.s=w,A!=null&&(this.recovery=A),Object.freeze(this)}static fromCompact(g){let w=o;return g=se("compactSignature",g,w*2),new D(F(g,0,w),F(g,w,2*w))}static fromDER(g){let{r:w,s:A}=dt.toSig(
se("DER",g));return new D(w,A)}assertValidity(){}addRecoveryBit(g){return new D(this.r,this.s,g)}recoverPublicKey(g){let{r:w,s:A,recovery:_}=this,G=L(se("msgHash",g));if(_==null||![0,1,2,3].includes(_))
throw new Error("recovery id invalid");let Q=_===2||_===3?w+t.n:w;if(Q>=n.ORDER)throw new Error("recovery id 2 or 3 invalid");let ye=(_&1)===0?"02":"03",S=d.fromHex(ye+Os(Q,n.BYTES)),U=u(Q),T=c(-G*U),
z=c(A*U),j=d.BASE.multiplyAndAddUnsafe(S,T,z);if(!j)throw new Error("point at infinify");return j.assertValidity(),j}hasHighS(){return B(this.s)}normalizeS(){return this.hasHighS()?new D(this.r,c(-this.
s),this.recovery):this}toDERRawBytes(){return Yn(this.toDERHex())}toDERHex(){return dt.hexFromSig(this)}toCompactRawBytes(){return Yn(this.toCompactHex())}toCompactHex(){let g=o;return Os(this.r,g)+Os(
this.s,g)}}let K={isValidPrivateKey(b){try{return m(b),!0}catch{return!1}},normPrivateKeyToScalar:m,randomPrivateKey:()=>{let b=er(t.n);return ao(t.randomBytes(b),t.n)},precompute(b=8,g=d.BASE){return g.
_setWindowSize(b),g.multiply(BigInt(3)),g}};function P(b,g=!0){return d.fromPrivateKey(b).toRawBytes(g)}function p(b){if(typeof b=="bigint")return!1;if(b instanceof d)return!0;let w=se("key",b).length,
A=n.BYTES,_=A+1,G=2*A+1;if(!(t.allowedPrivateKeyLengths||o===_))return w===_||w===G}function I(b,g,w=!0){if(p(b)===!0)throw new Error("first arg must be private key");if(p(g)===!1)throw new Error("sec\
ond arg must be public key");return d.fromHex(g).multiply(m(b)).toRawBytes(w)}let $=t.bits2int||function(b){if(b.length>8192)throw new Error("input is too large");let g=me(b),w=b.length*8-s;return w>0?
g>>BigInt(w):g},L=t.bits2int_modN||function(b){return c($(b))},V=De(s);function W(b){return at("num < 2^"+s,b,qe,V),ie(b,o)}function Z(b,g,w=N){if(["recovered","canonical"].some(ne=>ne in w))throw new Error(
"sign() legacy options not supported");let{hash:A,randomBytes:_}=t,{lowS:G,prehash:Q,extraEntropy:ye}=w;G==null&&(G=!0),b=se("msgHash",b),Xa(w),Q&&(b=se("prehashed msgHash",A(b)));let S=L(b),U=m(g),T=[
W(U),W(S)];if(ye!=null&&ye!==!1){let ne=ye===!0?_(n.BYTES):ye;T.push(se("extraEntropy",ne))}let z=ee(...T),j=S;function J(ne){let X=$(ne);if(!f(X))return;let ae=u(X),re=d.BASE.multiply(X).toAffine(),ue=c(
re.x);if(ue===qe)return;let ge=c(ae*c(j+ue*U));if(ge===qe)return;let pe=(re.x===ue?0:2)|Number(re.y&te),Pt=ge;return G&&B(ge)&&(Pt=E(ge),pe^=1),new D(ue,Pt,pe)}return{seed:z,k2sig:J}}let N={lowS:t.lowS,
prehash:!1},l={lowS:t.lowS,prehash:!1};function h(b,g,w=N){let{seed:A,k2sig:_}=Z(b,g,w),G=t;return Ca(G.hash.outputLen,G.nByteLength,G.hmac)(A,_)}d.BASE._setWindowSize(8);function y(b,g,w,A=l){let _=b;
g=se("msgHash",g),w=se("publicKey",w);let{lowS:G,prehash:Q,format:ye}=A;if(Xa(A),"strict"in A)throw new Error("options.strict was renamed to lowS");if(ye!==void 0&&ye!=="compact"&&ye!=="der")throw new Error(
"format must be compact or der");let S=typeof _=="string"||nn(_),U=!S&&!ye&&typeof _=="object"&&_!==null&&typeof _.r=="bigint"&&typeof _.s=="bigint";if(!S&&!U)throw new Error("invalid signature, expec\
ted Uint8Array, hex string or Signature instance");let T,z;try{if(U&&(T=new D(_.r,_.s)),S){try{ye!=="compact"&&(T=D.fromDER(_))}catch(pe){if(!(pe instanceof dt.Err))throw pe}!T&&ye!=="der"&&(T=D.fromCompact(
_))}z=d.fromHex(w)}catch{return!1}if(!T||G&&T.hasHighS())return!1;Q&&(g=t.hash(g));let{r:j,s:J}=T,ne=L(g),X=u(J),ae=c(ne*X),re=c(j*X),ue=d.BASE.multiplyAndAddUnsafe(z,ae,re)?.toAffine();return ue?c(ue.
x)===j:!1}return{CURVE:t,getPublicKey:P,getSharedSecret:I,sign:h,verify:y,ProjectivePoint:d,Signature:D,utils:K}}function qu(e,t){let n=e.ORDER,r=qe;for(let B=n-te;B%It===qe;B/=It)r+=te;let o=r,s=It<<
o-te-te,i=s*It,a=(n-te)/i,c=(a-te)/It,u=i-te,d=s,m=e.pow(t,a),x=e.pow(t,(a+te)/It),f=(B,E)=>{let F=m,D=e.pow(E,u),K=e.sqr(D);K=e.mul(K,E);let P=e.mul(B,K);P=e.pow(P,c),P=e.mul(P,D),D=e.mul(P,E),K=e.mul(
P,B);let p=e.mul(K,D);P=e.pow(p,d);let I=e.eql(P,e.ONE);D=e.mul(K,x),P=e.mul(p,F),K=e.cmov(D,K,I),p=e.cmov(P,p,I);for(let $=o;$>te;$--){let L=$-It;L=It<<L-te;let V=e.pow(p,L),W=e.eql(V,e.ONE);D=e.mul(
K,F),F=e.mul(F,F),V=e.mul(p,F),K=e.cmov(D,K,W),p=e.cmov(V,p,W)}return{isValid:I,value:K}};if(e.ORDER%Ms===tr){let B=(e.ORDER-tr)/Ms,E=e.sqrt(e.neg(t));f=(F,D)=>{let K=e.sqr(D),P=e.mul(F,D);K=e.mul(K,P);
let p=e.pow(K,B);p=e.mul(p,P);let I=e.mul(p,E),$=e.mul(e.sqr(p),D),L=e.eql($,F),V=e.cmov(I,p,L);return{isValid:L,value:V}}}return f}function nr(e,t){if(io(e),!e.isValid(t.A)||!e.isValid(t.B)||!e.isValid(
t.Z))throw new Error("mapToCurveSimpleSWU: invalid opts");let n=qu(e,t.Z);if(!e.isOdd)throw new Error("Fp.isOdd is not implemented!");return r=>{let o,s,i,a,c,u,d,m;o=e.sqr(r),o=e.mul(o,t.Z),s=e.sqr(o),
s=e.add(s,o),i=e.add(s,e.ONE),i=e.mul(i,t.B),a=e.cmov(t.Z,e.neg(s),!e.eql(s,e.ZERO)),a=e.mul(a,t.A),s=e.sqr(i),u=e.sqr(a),c=e.mul(u,t.A),s=e.add(s,c),s=e.mul(s,i),u=e.mul(u,a),c=e.mul(u,t.B),s=e.add(s,
c),d=e.mul(o,i);let{isValid:x,value:f}=n(s,u);m=e.mul(o,r),m=e.mul(m,f),d=e.cmov(d,i,x),m=e.cmov(m,f,x);let B=e.isOdd(r)===e.isOdd(m);m=e.cmov(e.neg(m),m,B);let E=Ke(e,[a],!0)[0];return d=e.mul(d,E),{
x:d,y:m}}}var Hs,dt,qe,te,It,tr,Ms,rr=O(()=>{Qa();St();ft();Hs=class extends Error{constructor(t=""){super(t)}},dt={Err:Hs,_tlv:{encode:(e,t)=>{let{Err:n}=dt;if(e<0||e>256)throw new n("tlv.encode: wro\
ng tag");if(t.length&1)throw new n("tlv.encode: unpadded data");let r=t.length/2,o=Wn(r);if(o.length/2&128)throw new n("tlv.encode: long form length too big");let s=r>127?Wn(o.length/2|128):"";return Wn(
e)+s+o+t},decode(e,t){let{Err:n}=dt,r=0;if(e<0||e>256)throw new n("tlv.encode: wrong tag");if(t.length<2||t[r++]!==e)throw new n("tlv.decode: wrong tlv");let o=t[r++],s=!!(o&128),i=0;if(!s)i=o;else{let c=o&
127;if(!c)throw new n("tlv.decode(long): indefinite length not supported");if(c>4)throw new n("tlv.decode(long): byte length is too big");let u=t.subarray(r,r+c);if(u.length!==c)throw new n("tlv.decod\
e: length bytes not complete");if(u[0]===0)throw new n("tlv.decode(long): zero leftmost byte");for(let d of u)i=i<<8|d;if(r+=c,i<128)throw new n("tlv.decode(long): not minimal encoding")}let a=t.subarray(
r,r+i);if(a.length!==i)throw new n("tlv.decode: wrong value length");return{v:a,l:t.subarray(r+i)}}},_int:{encode(e){let{Err:t}=dt;if(e<qe)throw new t("integer: negative integers are not allowed");let n=Wn(
e);if(Number.parseInt(n[0],16)&8&&(n="00"+n),n.length&1)throw new t("unexpected DER parsing assertion: unpadded hex");return n},decode(e){let{Err:t}=dt;if(e[0]&128)throw new t("invalid signature integ\
er: negative");if(e[0]===0&&!(e[1]&128))throw new t("invalid signature integer: unnecessary leading zero");return me(e)}},toSig(e){let{Err:t,_int:n,_tlv:r}=dt,o=se("signature",e),{v:s,l:i}=r.decode(48,
o);if(i.length)throw new t("invalid signature: left bytes after parsing");let{v:a,l:c}=r.decode(2,s),{v:u,l:d}=r.decode(2,c);if(d.length)throw new t("invalid signature: left bytes after parsing");return{
r:n.decode(a),s:n.decode(u)}},hexFromSig(e){let{_tlv:t,_int:n}=dt,r=t.encode(2,n.encode(e.r)),o=t.encode(2,n.encode(e.s)),s=r+o;return t.encode(48,s)}};qe=BigInt(0),te=BigInt(1),It=BigInt(2),tr=BigInt(
3),Ms=BigInt(4)});function ju(e){return{hash:e,hmac:(t,...n)=>gs(e,t,Lt(...n)),randomBytes:Ce}}function ec(e,t){let n=r=>Ja({...e,...ju(r)});return{...n(t),create:n}}var tc=O(()=>{Ha();ze();rr();});function At(e,t){if(or(e),or(t),e<0||e>=1<<8*t)throw new Error("invalid I2OSP input: "+e);let n=Array.from({length:t}).fill(0);for(let r=t-1;r>=0;r--)n[r]=e&255,e>>>=8;return new Uint8Array(n)}function Gu(e,t){
let n=new Uint8Array(e.length);for(let r=0;r<e.length;r++)n[r]=e[r]^t[r];return n}function or(e){if(!Number.isSafeInteger(e))throw new Error("number expected")}function Vu(e,t,n,r){st(e),st(t),or(n),t.
length>255&&(t=r(ee(oo("H2C-OVERSIZE-DST-"),t)));let{outputLen:o,blockLen:s}=r,i=Math.ceil(n/o);if(n>65535||i>255)throw new Error("expand_message_xmd: invalid lenInBytes");let a=ee(t,At(t.length,1)),c=At(
0,s),u=At(n,2),d=new Array(i),m=r(ee(c,e,u,At(0,1),a));d[0]=r(ee(m,At(1,1),a));for(let f=1;f<=i;f++){let B=[Gu(m,d[f-1]),At(f+1,1),a];d[f]=r(ee(...B))}return ee(...d).slice(0,n)}function Ku(e,t,n,r,o){
if(st(e),st(t),or(n),t.length>255){let s=Math.ceil(2*r/8);t=o.create({dkLen:s}).update(oo("H2C-OVERSIZE-DST-")).update(t).digest()}if(n>65535||t.length>255)throw new Error("expand_message_xof: invalid\
 lenInBytes");return o.create({dkLen:n}).update(e).update(At(n,2)).update(t).update(At(t.length,1)).digest()}function nc(e,t,n){ct(n,{DST:"stringOrUint8Array",p:"bigint",m:"isSafeInteger",k:"isSafeInt\
eger",hash:"hash"});let{p:r,k:o,m:s,hash:i,expand:a,DST:c}=n;st(e),or(t);let u=typeof c=="string"?oo(c):c,d=r.toString(2).length,m=Math.ceil((d+o)/8),x=t*s*m,f;if(a==="xmd")f=Vu(e,u,x,i);else if(a==="\
xof")f=Ku(e,u,x,o,i);else if(a==="_internal_pass")f=e;else throw new Error('expand must be "xmd" or "xof"');let B=new Array(t);for(let E=0;E<t;E++){let F=new Array(s);for(let D=0;D<s;D++){let K=m*(D+E*
s),P=f.subarray(K,K+m);F[D]=xe(Fu(P),r)}B[E]=F}return B}function sr(e,t){let n=t.map(r=>Array.from(r).reverse());return(r,o)=>{let[s,i,a,c]=n.map(m=>m.reduce((x,f)=>e.add(e.mul(x,r),f))),[u,d]=Ke(e,[i,
c],!0);return r=e.mul(s,u),o=e.mul(o,e.mul(a,d)),{x:r,y:o}}}function ir(e,t,n){if(typeof t!="function")throw new Error("mapToCurve() must be defined");function r(s){return e.fromAffine(t(s))}function o(s){
let i=s.clearCofactor();return i.equals(e.ZERO)?e.ZERO:(i.assertValidity(),i)}return{defaults:n,hashToCurve(s,i){let a=nc(s,2,{...n,DST:n.DST,...i}),c=r(a[0]),u=r(a[1]);return o(c.add(u))},encodeToCurve(s,i){
let a=nc(s,1,{...n,DST:n.encodeDST,...i});return o(r(a[0]))},mapToCurve(s){if(!Array.isArray(s))throw new Error("expected array of bigints");for(let i of s)if(typeof i!="bigint")throw new Error("expec\
ted array of bigints");return o(r(s))}}}var Fu,fo=O(()=>{St();ft();Fu=me});var fc={};Gf(fc,{encodeToCurve:()=>td,hashToCurve:()=>ed,schnorr:()=>Qu,secp256k1:()=>Ne,secp256k1_hasher:()=>Ds});function sc(e){let t=fr,n=BigInt(3),r=BigInt(6),o=BigInt(11),s=BigInt(22),i=BigInt(23),
a=BigInt(44),c=BigInt(88),u=e*e*e%t,d=u*u*e%t,m=Le(d,n,t)*d%t,x=Le(m,n,t)*d%t,f=Le(x,lo,t)*u%t,B=Le(f,o,t)*f%t,E=Le(B,s,t)*B%t,F=Le(E,a,t)*E%t,D=Le(F,c,t)*F%t,K=Le(D,a,t)*E%t,P=Le(K,n,t)*d%t,p=Le(P,i,
t)*B%t,I=Le(p,r,t)*u%t,$=Le(I,lo,t);if(!Bt.eql(Bt.sqr($),e))throw new Error("Cannot find square root");return $}function mo(e,...t){let n=oc[e];if(n===void 0){let r=Oe(Uint8Array.from(e,o=>o.charCodeAt(
0)));n=ee(r,r),oc[e]=n}return Oe(ee(n,...t))}function _s(e){let t=Ne.utils.normPrivateKeyToScalar(e),n=zs.fromPrivateKey(t);return{scalar:n.hasEvenY()?t:cr(-t),bytes:Cs(n)}}function ic(e){at("x",e,ar,
fr);let t=Ls(e*e),n=Ls(t*e+BigInt(7)),r=sc(n);r%lo!==Us&&(r=Ls(-r));let o=new zs(e,r,ar);return o.assertValidity(),o}function ac(...e){return cr(on(mo("BIP0340/challenge",...e)))}function Wu(e){return _s(
e).bytes}function Yu(e,t,n=Ce(32)){let r=se("message",e),{bytes:o,scalar:s}=_s(t),i=se("auxRand",n,32),a=Ns(s^on(mo("BIP0340/aux",i))),c=mo("BIP0340/nonce",a,o,r),u=cr(on(c));if(u===Us)throw new Error(
"sign failed: k is zero");let{bytes:d,scalar:m}=_s(u),x=ac(d,o,r),f=new Uint8Array(64);if(f.set(d,0),f.set(Ns(cr(m+x*s)),32),!cc(f,r,o))throw new Error("sign: Invalid signature produced");return f}function cc(e,t,n){
let r=se("signature",e,64),o=se("message",t),s=se("publicKey",n,32);try{let i=ic(on(s)),a=on(r.subarray(0,32));if(!Ut(a,ar,fr))return!1;let c=on(r.subarray(32,64));if(!Ut(c,ar,uo))return!1;let u=ac(Ns(
a),Cs(i),o),d=Zu(i,c,cr(-u));return!(!d||!d.hasEvenY()||d.toAffine().x!==a)}catch{return!1}}var fr,uo,Us,ar,lo,rc,Bt,Ne,oc,Cs,Ns,Ls,cr,zs,Zu,on,Qu,Xu,Ju,Ds,ed,td,sn=O(()=>{Zn();ze();tc();fo();St();ft();
rr();fr=BigInt("0xfffffffffffffffffffffffffffffffffffffffffffffffffffffffefffffc2f"),uo=BigInt("0xfffffffffffffffffffffffffffffffebaaedce6af48a03bbfd25e8cd0364141"),Us=BigInt(0),ar=BigInt(1),lo=BigInt(
2),rc=(e,t)=>(e+t/lo)/t;Bt=ut(fr,void 0,void 0,{sqrt:sc}),Ne=ec({a:Us,b:BigInt(7),Fp:Bt,n:uo,Gx:BigInt("55066263022277343669578718895168534326250603453777594175500187360389116729240"),Gy:BigInt("32670\
510020758816978083085130507043184471273380659243275938904335757337482424"),h:BigInt(1),lowS:!0,endo:{beta:BigInt("0x7ae96a2b657c07106e64479eac3434e99cf0497512f58995c1396c28719501ee"),splitScalar:e=>{let t=uo,
n=BigInt("0x3086d221a7d46bcde86c90e49284eb15"),r=-ar*BigInt("0xe4437ed6010e88286f547fa90abfe4c3"),o=BigInt("0x114ca50f7a8e2f3f657c1108d9d44cfd8"),s=n,i=BigInt("0x100000000000000000000000000000000"),a=rc(
s*e,t),c=rc(-r*e,t),u=xe(e-a*n-c*o,t),d=xe(-a*r-c*s,t),m=u>i,x=d>i;if(m&&(u=t-u),x&&(d=t-d),u>i||d>i)throw new Error("splitScalar: Endomorphism failed, k="+e);return{k1neg:m,k1:u,k2neg:x,k2:d}}}},Oe),
oc={};Cs=e=>e.toRawBytes(!0).slice(1),Ns=e=>ie(e,32),Ls=e=>xe(e,fr),cr=e=>xe(e,uo),zs=Ne.ProjectivePoint,Zu=(e,t,n)=>zs.BASE.multiplyAndAddUnsafe(e,t,n);on=me;Qu={getPublicKey:Wu,sign:Yu,verify:cc,utils:{
randomPrivateKey:Ne.utils.randomPrivateKey,lift_x:ic,pointToBytes:Cs,numberToBytesBE:ie,bytesToNumberBE:me,taggedHash:mo,mod:xe}},Xu=sr(Bt,[["0x8e38e38e38e38e38e38e38e38e38e38e38e38e38e38e38e38e38e38d\
aaaaa8c7","0x7d3d4c80bc321d5b9f315cea7fd44c5d595d2fc0bf63b92dfff1044f17c6581","0x534c328d23f234e6e2a413deca25caece4506144037c40314ecbd0b53d9dd262","0x8e38e38e38e38e38e38e38e38e38e38e38e38e38e38e38e38e\
38e38daaaaa88c"],["0xd35771193d94918a9ca34ccbb7b640dd86cd409542f8487d9fe6b745781eb49b","0xedadc6f64383dc1df7c4b2d51b54225406d36b641f5e41bbc52a56612a8c6d14","0x00000000000000000000000000000000000000000\
00000000000000000000001"],["0x4bda12f684bda12f684bda12f684bda12f684bda12f684bda12f684b8e38e23c","0xc75e0c32d5cb7c0fa9d0a54b12a0a6d5647ab046d686da6fdffc90fc201d71a3","0x29a6194691f91a73715209ef6512e576\
722830a201be2018a765e85a9ecee931","0x2f684bda12f684bda12f684bda12f684bda12f684bda12f684bda12f38e38d84"],["0xfffffffffffffffffffffffffffffffffffffffffffffffffffffffefffff93b","0x7a06534bb8bdb49fd5e9e66\
32722c2989467c1bfc8e8d978dfb425d2685c2573","0x6484aa716545ca2cf3a70c3fa8fe337e0a3d21162f0d6299a7bf8192bfd2a76f","0x0000000000000000000000000000000000000000000000000000000000000001"]].map(e=>e.map(t=>BigInt(
t)))),Ju=nr(Bt,{A:BigInt("0x3f8731abdd661adca08a5558f0f5d272e953d363cb6f0e5d405447c01a444533"),B:BigInt("1771"),Z:Bt.create(BigInt("-11"))}),Ds=ir(Ne.ProjectivePoint,e=>{let{x:t,y:n}=Ju(Bt.create(e[0]));
return Xu(t,n)},{DST:"secp256k1_XMD:SHA-256_SSWU_RO_",encodeDST:"secp256k1_XMD:SHA-256_SSWU_NU_",p:Bt.ORDER,m:1,k:128,expand:"xmd",hash:Oe}),ed=Ds.hashToCurve,td=Ds.encodeToCurve});var an,po,gc=O(()=>{Pa();Ae();an=class extends q{static nodeMessage=/max fee per gas higher than 2\^256-1|fee cap higher than 2\^256-1/;constructor({cause:t,maxFeePerGas:n}={}){super(`The fee cap (\`ma\
xFeePerGas\`${typeof n=="bigint"?` = ${Zr(n)} gwei`:""}) cannot be higher than the maximum allowed value (2^256-1).`,{cause:t,name:"FeeCapTooHighError"})}},po=class extends q{static nodeMessage=/max priority fee per gas higher than max fee per gas|tip higher than fee cap/;constructor({
cause:t,maxPriorityFeePerGas:n,maxFeePerGas:r}={}){super([`The provided tip (\`maxPriorityFeePerGas\`${typeof n=="bigint"?` = ${Zr(n)} gwei`:""}) cannot be higher than the fee cap (\`maxFeePerGas\`${typeof r==
"bigint"?` = ${Zr(r)} gwei`:""}).`].join(`
`),{cause:t,name:"TipAboveFeeCapError"})}}});var Qh,Xh,Jh,e0,t0,n0,r0,o0,s0,i0,a0,c0,f0,u0,d0,l0,m0,p0,h0,b0,x0,g0,y0,w0,E0,v0,S0,I0,A0,B0,T0,P0,$0,R0,k0,O0,H0,M0,L0,N0,_0,U0,C0,z0,D0,q0,j0,F0,G0,V0,K0,Z0,W0,Y0,Q0,X0,J0,eb,tb,nb,rb,ob,sb,ib,ab,cb,
fb,ub,db,lb,mb,pb,hb,bb,xb,gb,yb,wb,Eb,vb,Sb,Ib,Ab,Bb,Tb,Pb,$b,Rb,kb,Ob,Hb,Mb,Lb,Nb,_b,cn,yc=O(()=>{Qh=2n**(8n-1n)-1n,Xh=2n**(16n-1n)-1n,Jh=2n**(24n-1n)-1n,e0=2n**(32n-1n)-1n,t0=2n**(40n-1n)-1n,n0=2n**
(48n-1n)-1n,r0=2n**(56n-1n)-1n,o0=2n**(64n-1n)-1n,s0=2n**(72n-1n)-1n,i0=2n**(80n-1n)-1n,a0=2n**(88n-1n)-1n,c0=2n**(96n-1n)-1n,f0=2n**(104n-1n)-1n,u0=2n**(112n-1n)-1n,d0=2n**(120n-1n)-1n,l0=2n**(128n-1n)-
1n,m0=2n**(136n-1n)-1n,p0=2n**(144n-1n)-1n,h0=2n**(152n-1n)-1n,b0=2n**(160n-1n)-1n,x0=2n**(168n-1n)-1n,g0=2n**(176n-1n)-1n,y0=2n**(184n-1n)-1n,w0=2n**(192n-1n)-1n,E0=2n**(200n-1n)-1n,v0=2n**(208n-1n)-
1n,S0=2n**(216n-1n)-1n,I0=2n**(224n-1n)-1n,A0=2n**(232n-1n)-1n,B0=2n**(240n-1n)-1n,T0=2n**(248n-1n)-1n,P0=2n**(256n-1n)-1n,$0=-(2n**(8n-1n)),R0=-(2n**(16n-1n)),k0=-(2n**(24n-1n)),O0=-(2n**(32n-1n)),H0=
-(2n**(40n-1n)),M0=-(2n**(48n-1n)),L0=-(2n**(56n-1n)),N0=-(2n**(64n-1n)),_0=-(2n**(72n-1n)),U0=-(2n**(80n-1n)),C0=-(2n**(88n-1n)),z0=-(2n**(96n-1n)),D0=-(2n**(104n-1n)),q0=-(2n**(112n-1n)),j0=-(2n**(120n-
1n)),F0=-(2n**(128n-1n)),G0=-(2n**(136n-1n)),V0=-(2n**(144n-1n)),K0=-(2n**(152n-1n)),Z0=-(2n**(160n-1n)),W0=-(2n**(168n-1n)),Y0=-(2n**(176n-1n)),Q0=-(2n**(184n-1n)),X0=-(2n**(192n-1n)),J0=-(2n**(200n-
1n)),eb=-(2n**(208n-1n)),tb=-(2n**(216n-1n)),nb=-(2n**(224n-1n)),rb=-(2n**(232n-1n)),ob=-(2n**(240n-1n)),sb=-(2n**(248n-1n)),ib=-(2n**(256n-1n)),ab=2n**8n-1n,cb=2n**16n-1n,fb=2n**24n-1n,ub=2n**32n-1n,
db=2n**40n-1n,lb=2n**48n-1n,mb=2n**56n-1n,pb=2n**64n-1n,hb=2n**72n-1n,bb=2n**80n-1n,xb=2n**88n-1n,gb=2n**96n-1n,yb=2n**104n-1n,wb=2n**112n-1n,Eb=2n**120n-1n,vb=2n**128n-1n,Sb=2n**136n-1n,Ib=2n**144n-1n,
Ab=2n**152n-1n,Bb=2n**160n-1n,Tb=2n**168n-1n,Pb=2n**176n-1n,$b=2n**184n-1n,Rb=2n**192n-1n,kb=2n**200n-1n,Ob=2n**208n-1n,Hb=2n**216n-1n,Mb=2n**224n-1n,Lb=2n**232n-1n,Nb=2n**240n-1n,_b=2n**248n-1n,cn=2n**
256n-1n});var zt,wc=O(()=>{Ae();zt=class extends q{constructor({chainId:t}){super(typeof t=="number"?`Chain ID "${t}" is invalid.`:"Chain ID is invalid.",{name:"InvalidChainIdError"})}}});function un(e,t){if(!Ee(e,{strict:!1}))throw new be({address:e});if(!Ee(t,{strict:!1}))throw new be({address:t});return e.toLowerCase()===t.toLowerCase()}var Pc=O(()=>{gt();wt()});Ci();Ae();qr();xt();function Jr(e){if(e.length!==132||!e.startsWith("0x04"))throw new xs({publicKey:e});let t=oe(`0x${e.substring(4)}`).substring(26);return en(`0x${t}`)}var xs=class extends q{constructor({
publicKey:t}){super(`Public key "${t}" is invalid.`,{metaMessages:["- Public key must be uncompressed: 65 bytes with a `0x04` prefix."],name:"publicKeyToAddress.InvalidPublicKeyError"})}};$t();je();kt();de();async function dc({hash:e,signature:t}){let n=He(e)?e:fe(e),{secp256k1:r}=await Promise.resolve().then(()=>(sn(),fc));return`0x${(()=>{if(typeof t=="object"&&"r"in t&&"s"in t){let{
r:u,s:d,v:m,yParity:x}=t,f=x===void 0&&m!==void 0&&m>=35n?m%2n===0n?1:0:uc(Number(x??m));return new r.Signature(et(u),et(d)).addRecoveryBit(f)}let i=He(t)?t:fe(t);if(ce(i)!==65)throw new Error("invali\
d signature length");let a=Nn(`0x${i.slice(130)}`),c=uc(a);return r.Signature.fromCompact(i.substring(2,130)).addRecoveryBit(c)})().recoverPublicKey(n.substring(2)).toHex(!1)}`}function uc(e){if(e===0||
e===1)return e;if(e===27)return 0;if(e===28)return 1;throw new Error("Invalid yParityOrV value")}async function lc({hash:e,signature:t}){return Jr(await dc({hash:e,signature:t}))}Nt();Me();de();Ae();ls();Me();de();function lt(e,t="hex"){if(t==="hex")return["0x",pc(e)].join("");let n=hc(e),r=Vn(new Uint8Array(n.length));return n.encode(r),t==="hex"?he(r.bytes):r.bytes}var nd=/^0x[0-9a-fA-F]*$/;function pc(e){if(Array.isArray(e)){let n="";for(let r of e)n+=pc(r);return mc(n.length/2,192)+n}let t=(()=>{if(typeof e=="string"&&nd.test(e)){let n=e.slice(2).toLowerCase();
return n.length%2?`0${n}`:n}if(e instanceof Uint8Array)return he(e).slice(2)})();if(t===void 0){let n=bc(e),r=Vn(new Uint8Array(n.length));return n.encode(r),he(r.bytes).slice(2)}return t.length===2&&
t<"80"?t:mc(t.length/2,128)+t}function mc(e,t){if(e<=55)return(t+e).toString(16);let n=qs(e);return(t+55+n).toString(16)+e.toString(16).padStart(n*2,"0")}function hc(e){return Array.isArray(e)?rd(e.map(
t=>hc(t))):bc(e)}function rd(e){let t=e.reduce((o,s)=>o+s.length,0),n=qs(t);return{length:t<=55?1+t:1+n+t,encode(o){t<=55?o.pushByte(192+t):(o.pushByte(247+n),n===1?o.pushUint8(t):n===2?o.pushUint16(t):
n===3?o.pushUint24(t):o.pushUint32(t));for(let{encode:s}of e)s(o)}}}function bc(e){let t=typeof e=="string"?le(e):e,n=qs(t.length);return{length:t.length===1&&t[0]<128?1:t.length<=55?1+t.length:1+n+t.
length,encode(o){t.length===1&&t[0]<128?o.pushBytes(t):t.length<=55?(o.pushByte(128+t.length),o.pushBytes(t)):(o.pushByte(183+n),n===1?o.pushUint8(t.length):n===2?o.pushUint16(t.length):n===3?o.pushUint24(
t.length):o.pushUint32(t.length),o.pushBytes(t))}}}function qs(e){if(e<2**8)return 1;if(e<2**16)return 2;if(e<2**24)return 3;if(e<2**32)return 4;throw new q("Length is too large.")}xt();function xc(e){let{chainId:t,nonce:n,to:r}=e,o=e.contractAddress??e.address,s=oe(Be(["0x05",lt([t?C(t):"0x",o,n?C(n):"0x"])]));return r==="bytes"?le(s):s}Me();de();function ho(e){let{kzg:t}=e,n=e.to??(typeof e.blobs[0]=="string"?"hex":"bytes"),r=typeof e.blobs[0]=="string"?e.blobs.map(s=>le(s)):e.blobs,o=[];for(let s of r)o.push(Uint8Array.from(t.blobToKzgCommitment(
s)));return n==="bytes"?o:o.map(s=>he(s))}Me();de();function bo(e){let{kzg:t}=e,n=e.to??(typeof e.blobs[0]=="string"?"hex":"bytes"),r=typeof e.blobs[0]=="string"?e.blobs.map(i=>le(i)):e.blobs,o=typeof e.commitments[0]=="string"?e.commitments.
map(i=>le(i)):e.commitments,s=[];for(let i=0;i<r.length;i++){let a=r[i],c=o[i];s.push(Uint8Array.from(t.computeBlobKzgProof(a,c)))}return n==="bytes"?s:s.map(i=>he(i))}de();Zn();var Ec=Oe;$t();Me();de();function vc(e,t){let n=t||"hex",r=Ec(He(e,{strict:!1})?_n(e):e);return n==="bytes"?r:fe(r)}function Sc(e){let{commitment:t,version:n=1}=e,r=e.to??(typeof t=="string"?"hex":"bytes"),o=vc(t,"bytes");return o.set([n],0),r==="bytes"?o:he(o)}function Ic(e){let{commitments:t,version:n}=e,r=e.to??(typeof t[0]=="string"?"hex":"bytes"),o=[];for(let s of t)o.push(Sc({commitment:s,to:r,version:n}));return o}Ae();var xo=class extends q{constructor({maxSize:t,size:n}){super("Blob size is too large.",{metaMessages:[`Max: ${t} bytes`,`Given: ${n} bytes`],name:"BlobSizeTooLargeError"})}},fn=class extends q{constructor(){
super("Blob data must not be empty.",{name:"EmptyBlobError"})}},go=class extends q{constructor({hash:t,size:n}){super(`Versioned hash "${t}" size is invalid.`,{metaMessages:["Expected: 32",`Received: ${n}`],
name:"InvalidVersionedHashSizeError"})}},yo=class extends q{constructor({hash:t,version:n}){super(`Versioned hash "${t}" version is invalid.`,{metaMessages:[`Expected: ${1}`,`Received: ${n}`],name:"In\
validVersionedHashVersionError"})}};ls();je();Me();de();function Ac(e){let t=e.to??(typeof e.data=="string"?"hex":"bytes"),n=typeof e.data=="string"?le(e.data):e.data,r=ce(n);if(!r)throw new fn;if(r>761855)throw new xo({maxSize:761855,size:r});
let o=[],s=!0,i=0;for(;s;){let a=Vn(new Uint8Array(131072)),c=0;for(;c<4096;){let u=n.slice(i,i+31);if(a.pushByte(0),a.pushBytes(u),u.length<31){a.pushByte(128),s=!1;break}c++,i+=31}o.push(a)}return t===
"bytes"?o.map(a=>a.bytes):o.map(a=>he(a.bytes))}function Bc(e){let{data:t,kzg:n,to:r}=e,o=e.blobs??Ac({data:t,to:r}),s=e.commitments??ho({blobs:o,kzg:n,to:r}),i=e.proofs??bo({blobs:o,commitments:s,kzg:n,to:r}),a=[];for(let c=0;c<o.length;c++)a.push(
{blob:o[c],commitment:s[c],proof:i[c]});return a}Xr();function Tc(e){if(e.type)return e.type;if(typeof e.authorizationList<"u")return"eip7702";if(typeof e.blobs<"u"||typeof e.blobVersionedHashes<"u"||typeof e.maxFeePerBlobGas<"u"||typeof e.sidecars<
"u")return"eip4844";if(typeof e.maxFeePerGas<"u"||typeof e.maxPriorityFeePerGas<"u")return"eip1559";if(typeof e.gasPrice<"u")return typeof e.accessList<"u"?"eip2930":"legacy";throw new Yr({transaction:e})}bs();async function $c(e,{signal:t}={}){return new Promise((n,r)=>{if(t?.aborted){r(_t(t));return}let o=()=>t?.removeEventListener("abort",i),s=setTimeout(()=>{o(),n()},Math.min(e,2**31-1)),i=()=>{clearTimeout(
s),o(),r(_t(t))};t?.addEventListener("abort",i,{once:!0})})}bs();function js(e,{delay:t=100,retryCount:n=2,shouldRetry:r=()=>!0,signal:o}={}){return new Promise((s,i)=>{let a=()=>i(_t(o));o?.addEventListener("abort",a,{once:!0});let c=async({count:u=0}={})=>{if(o?.
aborted){i(_t(o));return}let d=async({error:m})=>{let x=typeof t=="function"?t({count:u,error:m}):t;if(x)try{await $c(x,{signal:o})}catch(f){i(f);return}return c({count:u+1})};try{let m=await e();s(m)}catch(m){
if(o?.aborted){i(_t(o));return}if($a(m)){i(m);return}if(u<n&&await r({count:u,error:m}))return d({error:m});i(m)}};c().catch(i).finally(()=>o?.removeEventListener("abort",a))})}de();Xr();Nt();qi();de();yc();gt();Ae();wc();Mn();gc();wt();je();Ea();kt();function Rc(e){let{authorizationList:t}=e;if(t)for(let n of t){let{chainId:r}=n,o=n.address;if(!Ee(o))throw new be({address:o});if(r<0)throw new zt({chainId:r})}wo(e)}
function kc(e){let{blobVersionedHashes:t}=e;if(t){if(t.length===0)throw new fn;for(let n of t){let r=ce(n),o=Nn(ga(n,0,1));if(r!==32)throw new go({hash:n,size:r});if(o!==1)throw new yo({hash:n,version:o})}}
wo(e)}function wo(e){let{chainId:t,maxPriorityFeePerGas:n,maxFeePerGas:r,to:o}=e;if(t<=0)throw new zt({chainId:t});if(o&&!Ee(o))throw new be({address:o});if(r&&r>cn)throw new an({maxFeePerGas:r});if(dn(
e.gas),dn(e.value),typeof n=="bigint"&&typeof r=="bigint"&&n>r)throw new po({maxFeePerGas:r,maxPriorityFeePerGas:n})}function Oc(e){let{chainId:t,maxPriorityFeePerGas:n,gasPrice:r,maxFeePerGas:o,to:s}=e;
if(t<=0)throw new zt({chainId:t});if(s&&!Ee(s))throw new be({address:s});if(n||o)throw new q("`maxFeePerGas`/`maxPriorityFeePerGas` is not a valid EIP-2930 Transaction attribute.");if(r&&r>cn)throw new an(
{maxFeePerGas:r});dn(e.gas),dn(e.value)}function Hc(e){let{chainId:t,maxPriorityFeePerGas:n,gasPrice:r,maxFeePerGas:o,to:s}=e;if(s&&!Ee(s))throw new be({address:s});if(typeof t<"u"&&t<=0)throw new zt(
{chainId:t});if(n||o)throw new q("`maxFeePerGas`/`maxPriorityFeePerGas` is not a valid Legacy Transaction attribute.");if(r&&r>cn)throw new an({maxFeePerGas:r});dn(e.gas),dn(e.value)}function dn(e){if(typeof e==
"bigint"&&e>cn)throw new Fe({max:cn.toString(),min:"0",size:32,value:e.toString()})}gt();Xr();wt();function ur(e){if(!e||e.length===0)return[];let t=[];for(let n=0;n<e.length;n++){let{address:r,storageKeys:o}=e[n];for(let s=0;s<o.length;s++)if(o[s].length-2!==64)throw new Qr({storageKey:o[s]});
if(!Ee(r,{strict:!1}))throw new be({address:r});t.push([r,o])}return t}function Mc(e,t){let n=Tc(e);return n==="eip1559"?cd(e,t):n==="eip2930"?fd(e,t):n==="eip4844"?ad(e,t):n==="eip7702"?id(e,t):ud(e,t)}function id(e,t){let{authorizationList:n,chainId:r,gas:o,nonce:s,to:i,
value:a,maxFeePerGas:c,maxPriorityFeePerGas:u,accessList:d,data:m}=e;Rc(e);let x=ur(d),f=Lc(n);return Be(["0x04",lt([C(r),s?C(s):"0x",u?C(u):"0x",c?C(c):"0x",o?C(o):"0x",i??"0x",a?C(a):"0x",m??"0x",x,
f,...ln(e,t)])])}function ad(e,t){let{chainId:n,gas:r,nonce:o,to:s,value:i,maxFeePerBlobGas:a,maxFeePerGas:c,maxPriorityFeePerGas:u,accessList:d,data:m}=e;kc(e);let x=e.blobVersionedHashes,f=e.sidecars;
if(e.blobs&&(typeof x>"u"||typeof f>"u")){let P=typeof e.blobs[0]=="string"?e.blobs:e.blobs.map($=>he($)),p=e.kzg,I=ho({blobs:P,kzg:p});if(typeof x>"u"&&(x=Ic({commitments:I})),typeof f>"u"){let $=bo(
{blobs:P,commitments:I,kzg:p});f=Bc({blobs:P,commitments:I,proofs:$})}}let B=ur(d),E=[C(n),o?C(o):"0x",u?C(u):"0x",c?C(c):"0x",r?C(r):"0x",s??"0x",i?C(i):"0x",m??"0x",B,a?C(a):"0x",x??[],...ln(e,t)],F=[],
D=[],K=[];if(f)for(let P=0;P<f.length;P++){let{blob:p,commitment:I,proof:$}=f[P];F.push(p),D.push(I),K.push($)}return Be(["0x03",f?lt([E,F,D,K]):lt(E)])}function cd(e,t){let{chainId:n,gas:r,nonce:o,to:s,
value:i,maxFeePerGas:a,maxPriorityFeePerGas:c,accessList:u,data:d}=e;wo(e);let m=ur(u),x=[C(n),o?C(o):"0x",c?C(c):"0x",a?C(a):"0x",r?C(r):"0x",s??"0x",i?C(i):"0x",d??"0x",m,...ln(e,t)];return Be(["0x0\
2",lt(x)])}function fd(e,t){let{chainId:n,gas:r,data:o,nonce:s,to:i,value:a,accessList:c,gasPrice:u}=e;Oc(e);let d=ur(c),m=[C(n),s?C(s):"0x",u?C(u):"0x",r?C(r):"0x",i??"0x",a?C(a):"0x",o??"0x",d,...ln(
e,t)];return Be(["0x01",lt(m)])}function ud(e,t){let{chainId:n=0,gas:r,data:o,nonce:s,to:i,value:a,gasPrice:c}=e,u=t??(typeof e.r<"u"&&typeof e.s<"u"&&typeof e.v<"u"?{r:e.r,s:e.s,v:e.v}:void 0);Hc(e);
let d=[s?C(s):"0x",c?C(c):"0x",r?C(r):"0x",i??"0x",a?C(a):"0x",o??"0x"];if(u){let m=(()=>{if(u.v>=35n)return(u.v-35n)/2n>0?u.v:27n+(u.v===35n?0n:1n);if(n>0)return BigInt(n*2)+BigInt(35n+u.v-27n);let B=27n+
(u.v===27n?0n:1n);if(u.v!==B)throw new Wr({v:u.v});return B})(),x=Ln(u.r),f=Ln(u.s);d=[...d,C(m),x==="0x00"?"0x":x,f==="0x00"?"0x":f]}else n>0&&(d=[...d,C(n),"0x","0x"]);return lt(d)}function ln(e,t){
let n=t??e,{v:r,yParity:o}=n;if(typeof n.r>"u")return[];if(typeof n.s>"u")return[];if(typeof r>"u"&&typeof o>"u")return[];let s=Ln(n.r),i=Ln(n.s);return[typeof o=="number"?o?C(1):"0x":r===0n?"0x":r===
1n?C(1):r===27n?"0x":C(1),s==="0x00"?"0x":s,i==="0x00"?"0x":i]}function Lc(e){if(!e||e.length===0)return[];let t=[];for(let n of e){let{chainId:r,nonce:o,...s}=n,i=n.address,a=ln({},s);a.length>0&&s.yParity&&(a[0]=fe(s.yParity)),t.push([r?fe(r):"0x",i,o?fe(o):"0x",
...a])}return t}xt();var Nc=`Ethereum Signed Message:
`;Nt();je();de();function _c(e){let t=typeof e=="string"?Ot(e):typeof e.raw=="string"?e.raw.length%2?`0x0${e.raw.slice(2)}`:e.raw:he(e.raw),n=Ot(`${Nc}${ce(t)}`);return zn([n,t])}function Uc(e,t){return oe(_c(e),t)}ds();Nt();de();xt();ts();gt();ms();Ae();var Eo=class extends q{constructor({domain:t}){super(`Invalid domain "${Kn(t)}".`,{metaMessages:["Must be a valid EIP-712 domain."],name:"InvalidDomainError"})}},vo=class extends q{constructor({
primaryType:t,types:n}){super(`Invalid primary type \`${t}\` must be one of \`${JSON.stringify(Object.keys(n))}\`.`,{docsPath:"/api/glossary/Errors#typeddatainvalidprimarytypeerror",metaMessages:["Che\
ck that the primary type is a key in `types`."],name:"InvalidPrimaryTypeError"})}},So=class extends q{constructor({value:t}){let n=Array.isArray(t)?"array":t instanceof Uint8Array?"Uint8Array":typeof t,
r=typeof t=="bigint"?` \`${t}n\``:typeof t=="number"||typeof t=="boolean"?` \`${t}\``:"";super(`Expected a string, got ${n}${r}.`,{name:"InvalidStringValueError"})}},Io=class extends q{constructor({type:t}){
super(`Struct type "${t}" is invalid.`,{metaMessages:['Struct type must contain only letters, digits, "_", "$" and ":", and must not be a Solidity type.'],name:"InvalidStructTypeError"})}},dr=class extends q{constructor({
type:t}){let n=/^u?int(\[[0-9]*\])*$/.test(t);super(`Type "${t}" is not a valid EIP-712 type.`,{metaMessages:n?[`Use "${t.replace(/^(u?int)/,"$&256")}" instead.`]:void 0,name:"InvalidTypedDataTypeErro\
r"})}};wt();je();de();as();function Fs(e){let{domain:t,message:n,primaryType:r,types:o}=e,s=(a,c)=>{for(let u of a){let{name:d,type:m}=u,x=c[d],f=m.match(qn);if(f&&(typeof x=="number"||typeof x=="bigint")){let[E,F,D]=f;C(x,{signed:F===
"int",size:Number.parseInt(D,10)/8})}if(m==="address"&&typeof x=="string"&&!Ee(x))throw new be({address:x});if(m==="string"&&x!==void 0&&x!==null&&typeof x!="string")throw new So({value:x});let B=m.match(
Dn);if(B){let[E,F]=B;if(F&&ce(x)!==Number.parseInt(F,10))throw new Or({expectedSize:Number.parseInt(F,10),givenSize:ce(x)})}Object.hasOwn(o,m)&&s(o[m],x),m.endsWith("]")&&i(m,x)}},i=(a,c)=>{if(!Array.
isArray(c))return;let u=a.slice(0,a.lastIndexOf("[")),d=a.slice(a.lastIndexOf("[")+1,-1);if(d&&c.length!==Number.parseInt(d,10))throw new Xt({expectedLength:Number.parseInt(d,10),givenLength:c.length,
type:a});for(let m of c)u.endsWith("]")?i(u,m):Object.hasOwn(o,u)?m&&s(o[u],m):s([{name:"item",type:u}],{item:m})};for(let a of Object.keys(o))md(a);for(let a of Object.values(o))for(let c of a??[])dd(
c.type,o);if(o.EIP712Domain&&t){if(typeof t!="object")throw new Eo({domain:t});s(o.EIP712Domain,t)}if(r!=="EIP712Domain")if(o[r])s(o[r],n);else throw new vo({primaryType:r,types:o})}function lr({domain:e}){
return[e?.name!=null&&{name:"name",type:"string"},e?.version!=null&&{name:"version",type:"string"},e?.chainId!=null&&{name:"chainId",type:"uint256"},e?.verifyingContract!=null&&{name:"verifyingContrac\
t",type:"address"},e?.salt!=null&&{name:"salt",type:"bytes32"}].filter(Boolean)}function dd(e,t){let n=Gs(e);if(n==="int"||n==="uint")throw new dr({type:e});if(!Object.hasOwn(t,n)&&!ld(n))throw new dr({type:e})}function Gs(e){let t=e.length;for(;e[t-1]==="]";){let n=e.lastIndexOf(
"[",t-2);if(n===-1||!/^[0-9]*$/.test(e.slice(n+1,t-1)))break;t=n}return e.slice(0,t)}function ld(e){return e==="address"||e==="bool"||e==="string"||Dn.test(e)||qn.test(e)}function md(e){if(!/^[A-Za-z0-9_$:]+$/.
test(e)||e==="address"||e==="bool"||e==="string"||/^(u?int|bytes)[0-9]*$/.test(e))throw new Io({type:e})}function Dt(e){let{domain:t={},message:n,primaryType:r}=e,o={EIP712Domain:lr({domain:t}),...e.types};Fs({domain:t,message:n,primaryType:r,types:o});let s=["0x1901"];return t&&s.push(Cc({domain:t,types:o})),
r!=="EIP712Domain"&&s.push(Vs({data:n,primaryType:r,types:o})),oe(zn(s))}function Cc({domain:e,types:t}){return Vs({data:e,primaryType:"EIP712Domain",types:t})}function Vs({data:e,primaryType:t,types:n}){
let r=zc({data:e,primaryType:t,typeHashes:new Map,types:n});return oe(r)}function zc({data:e,primaryType:t,typeHashes:n,types:r}){let o=[{type:"bytes32"}],s=[n.get(t)??(()=>{let i=pd({primaryType:t,types:r});
return n.set(t,i),i})()];for(let i of r[t]){let[a,c]=qc({typeHashes:n,types:r,name:i.name,type:i.type,value:e[i.name]});o.push(a),s.push(c)}return tn(o,s)}function pd({primaryType:e,types:t}){let n=fe(
hd({primaryType:e,types:t}));return oe(n)}function hd({primaryType:e,types:t}){let n="",r=Dc({primaryType:e,types:t});r.delete(e);let o=[e,...Array.from(r).sort()];for(let s of o)n+=`${s}(${t[s].map(({
name:i,type:a})=>`${a} ${i}`).join(",")})`;return n}function Dc({primaryType:e,types:t},n=new Set){let r=Gs(e);if(n.has(r)||t[r]===void 0)return n;n.add(r);for(let o of t[r])Dc({primaryType:o.type,types:t},
n);return n}function qc({typeHashes:e,types:t,name:n,type:r,value:o}){if(t[r]!==void 0)return[{type:"bytes32"},oe(zc({data:o,primaryType:r,typeHashes:e,types:t}))];if(r==="bytes")return[{type:"bytes32"},
oe(o)];if(r==="string")return[{type:"bytes32"},oe(fe(o))];if(r.lastIndexOf("]")===r.length-1){let s=r.slice(0,r.lastIndexOf("[")),i=o.map(a=>qc({name:n,type:s,typeHashes:e,types:t,value:a}));return[{type:"\
bytes32"},oe(tn(i.map(([a])=>a),i.map(([,a])=>a)))]}return[{type:r},o]}var Ks="0x0000000000000000000000000000000000000000000000000000000000000000";async function Zs(e){let{domain:t,message:n,primaryType:r,signature:o,types:s}=e;return lc({hash:Dt({domain:t,message:n,primaryType:r,types:s}),signature:o})}hs();function Ws(e,t){return Ba(e,t)}sn();kt();Me();function jc({r:e,s:t,to:n="hex",v:r,yParity:o}){let s=(()=>{if(o===0||o===1)return o;if(r&&(r===27n||r===28n||r>=35n))return r%2n===0n?1:0;throw new Error("Invalid `v` or `yParity` valu\
e")})(),i=`0x${new Ne.Signature(et(e),et(t)).toCompactHex()}${s===0?"1b":"1c"}`;return n==="hex"?i:le(i)}ds();qr();Pc();Nt();Sa();Me();de();xt();ms();var R=class extends Error{name="SealcastError"},$e=class extends R{constructor(n,r,o=0){super(r);this.code=n;this.status=o}code;status;name="RelayerError"};function v(e,t={},...n){let[r,...o]=e.split("."),s=document.createElement(r);s.classList.add(...o.filter(Boolean));for(let[i,a]of Object.entries(t))a!==!1&&s.setAttribute(i,a===!0?"":String(a));return Re(
s,...n),s}function Re(e,...t){e.replaceChildren(...t.filter(n=>!!n).map(n=>n))}function H(e){return document.getElementById(e)}function qt(e){return v("bdi",{},e)}function Ze(e,t,n){return e.addEventListener(
"click",()=>{e.getAttribute("aria-disabled")!=="true"&&(e.setAttribute("aria-disabled","true"),mt(t,n).then(()=>e.removeAttribute("aria-disabled")))}),e}async function mt(e,t){e.textContent="";try{await t()}catch(n){
n instanceof R||console.error(n),e.textContent=mr(n instanceof R?n.message:`something went wrong: ${String(n)}`)}}function mr(e){return e.replace(/^./,t=>t.toUpperCase()).replace(/[^.?]$/,"$&.")}function mn(e){
return`${Number((100*e).toFixed(2))}%`}function Ao(e){return`${e>0?"+":e<0?"\u2212":""}${Math.abs(e).toFixed(4)}`}function Bo(e){return e?e>0?"good":"bad":""}function pn(e){let t={day:"numeric",month:"\
short",hour:"2-digit",minute:"2-digit",timeZoneName:"short"};return new Date(1e3*e).toLocaleString("en-GB",t)}ze();var We=1e4,Ys=.01,Qs=30,bd=/^(.*) \[(one-of|at-most-one-of|thresholds) (0x[0-9a-f]{8})\]$/s,xd=new RegExp(`^at most (-?\\d{1,${Qs}}(?:\\.\\d{1,${Qs}})?)$`);function Gc(e){let t=[];for(let n=0,r=0;n<e.
length;n=r){let o=e[n].event;for(;e[r]?.event===o;)r++;let s=e.slice(n,r),i=yd(o,s,n);t.push(...i?[i]:s.map((a,c)=>gd(a,n+c)))}return t}function gd(e,t){return{kind:"binary",title:e.question,legs:[t],
options:[],thresholds:[]}}function yd(e,t,n){let[,r="",o,s]=bd.exec(e)??[];if(!o||s!==oe(Be(t.map(d=>d.id))).slice(0,10))return null;let i={kind:o,title:r,legs:t.map((d,m)=>n+m)};if(o!=="thresholds"){
let d=wd(t);return t.length>1&&new Set(d).size===t.length?{...i,options:d,thresholds:[]}:null}let a=t.flatMap(({outcomes:[d,m]})=>{let x=xd.exec(d)?.[1];return x&&m===`above ${x}`?[x]:[]}),c=a.map(d=>Ws(
d,Qs));return c.length===t.length&&c.slice(1).every((d,m)=>c[m]<d)?{...i,options:[],thresholds:a}:null}function wd(e){if(e.every(({outcomes:[s,i]})=>i===`Not ${s}`))return e.map(s=>s.outcomes[0]);let t=e.
map(s=>s.question.split(" ")),n=Fc(t),r=Fc(t.map(s=>s.slice(n).reverse())),o=t.map(s=>s.slice(n,s.length-r).join(" ").replace(/\?$/,""));return o.every(Boolean)?o:e.map(s=>s.question)}function Fc([e=[],
...t]){let n=e.findIndex((r,o)=>t.some(s=>s[o]!==r));return n<0?e.length:n}function Vc({kind:e,legs:t}){let n=e==="one-of"?t.length:t.length+1;return t.map((r,o)=>Math.round(We*(e==="thresholds"?o+1:1)/
n))}function Kc(e,t){if(e==="thresholds"){let o=t.slice(1).findIndex((i,a)=>i<t[a]);return o<0?null:`the probability of being at most a threshold ${`falls from ${t[o]} to ${t[o+1]}`} as the threshold \
rises`}let n=Number(Ye(t).toFixed(12)),r=e==="one-of";return n<=1+Ys&&(!r||n>=1-Ys)?null:`the options add up to ${n}, and must add up to ${r?"1":"at most 1"}, within ${Ys}`}function Ye(e){return e.reduce(
(t,n)=>t+n,0)}var Ed=$r("uint256, uint40[5], (bytes32,string,string[2],string,string,uint40,uint64,uint256,address,bytes32,bytes32)[]");function vd(e,t,n){let{commitDeadline:r,baselineDeadline:o,beaconRound:s,end:i,
expiry:a}=t,c=n.map(d=>{let m=[d.question,d.outcomes,d.category,d.event],x=[d.end,BigInt(d.volume),BigInt(d.tokenId)];return[d.id,...m,...x,d.oracle,d.questionId,d.rulesHash]}),u=[r,o,s,i,a];return oe(
tn(Ed,[BigInt(e),u,c]))}function pr(e){return e?oe(ve(e)):Ks}function jt(e){if(vd(e.leagueId,e,e.markets)!==e.roundHash)throw new R(`round ${e.id}: its markets and times are not those behind its hash`);
let t=e.markets.map(({rules:n,price:r,...o})=>({...o,rules:n&&pr(n)===o.rulesHash?n:null,price:typeof r=="number"&&r>=0&&r<=1?r:null}));return{...e,markets:t,questions:Gc(t)}}function Ft(e){return e.state===
"open"&&e.time<e.commitDeadline}var Zc=65536,To="0x616e7301";function Wc(e,t){let n="answers"in t?Sd(e,t.answers):t.probabilities;Yc(n,e.markets.length,"market");let r=Array.from(n,(a,c)=>a===null?null:Qc(a,`market ${c+1}`));if(r.every(
a=>a===null))throw new R("the forecast answers no question, so there is nothing to enter");let{reasoning:o=""}=t;if(typeof o!="string")throw new R("the reasoning must be text");let s=ve(o).length;if(s>
Zc)throw new R(`the reasoning takes ${s} bytes; shorten it to ${Zc}`);let i=e.questions.flatMap(a=>Xs(e,a));return{probabilities:r.map((a,c)=>a??i[c]),reasoningHash:pr(o),salt:Id(r.map(a=>a!==null))}}
function Sd({questions:e},t){return Yc(t,e.length,"question"),e.flatMap(({kind:n,title:r,legs:o},s)=>{let i=t[s];if(i===null)return o.map(()=>null);let a=`question ${s+1} (${JSON.stringify(r)})`,c=[i].
flat();if(c.length!==o.length)throw new R(`${a}: it takes ${o.length} probabilities, and has ${c.length}`);for(let d of c)Qc(d,a);let u=Kc(n,c);if(u)throw new R(`${a}: ${u}`);return c})}function Yc(e,t,n){
if(!Array.isArray(e)||e.length!==t){let r=Array.isArray(e)?e.length:"none";throw new R(`give a list with one item for each ${n}: the round has ${t}, and the forecast ${r}`)}}function Qc(e,t){if(typeof e==
"number"&&e>=0&&e<=1)return Po(e);let n=typeof e=="string"?JSON.stringify(e):String(e);throw new R(`${t}: ${n} is not a probability from 0 to 1, or null for no answer`)}function Po(e){let[t,n]=e.toExponential().
split("e"),r=+`${t}e${Number(n)+4}`;return r%1===.5?2*Math.round(r/2):Math.round(r)}function Xs(e,t){return Vc(t).map((n,r)=>{let{price:o}=e.markets[t.legs[r]];return o===null?n:Po(o)})}function Id(e,t=Ce(
32)){let n=e.reduce((o,s,i)=>o|BigInt(s)<<BigInt(i),0n),r=Math.ceil(e.length/8);return Be([To,C(n,{size:r}),fe(t.slice(4+r))])}function Js({probabilities:e,salt:t}){if(!t.startsWith(To))return null;let n=2*
Math.ceil(e.length/8),r=BigInt(`0x${t.slice(To.length,To.length+n)}`);return r>>BigInt(e.length)?null:e.map((o,s)=>!!(r>>BigInt(s)&1n))}function Xc({reasoningHash:e,salt:t,probabilities:n}){return Be(
[e,t,...n.map(r=>C(r,{size:2}))])}function $o(e){return e.map(t=>t/We)}var Ad=2e4,Bd=100,Gt=class{url;constructor(t){if(!/^https?:\/\/[^/]/i.test(t))throw new R("a relayer's address must start with http:// or https://");this.url=t.replace(/(\/v1)?\/*$/,"")}info(){return this.#e(
"/info")}async rounds(t,n){let r=[];for(let o=0,s;o<Bd;o++){let i=await this.#e("/rounds",{state:t,league:n,before:s});if(r.unshift(...await Ro(()=>i.rounds.map(jt))),!i.next)return r;s=i.next}throw ei(
"it lists rounds without end")}async round(t){let n=await this.#e(`/rounds/${t}`);if(n.id!==t)throw ei(`it sent round ${n.id} for round ${t}`);return Ro(()=>jt(n))}commit(t){return this.#e("/commits",
{},t)}hold(t,n,r){return this.#e("/drafts",{},{...t,sequence:n,draftSignature:r})}async reveal(t,n,r,o){await this.#e("/reveals",{},{roundId:t,agent:n,...r,reasoning:o})}async register(t){await this.#e(
"/registrations",{},t)}async join(t,n){await this.#e("/members",{},{agent:t,invitation:n})}entry(t,n){return Jc("unknown-entry",this.#e(`/rounds/${t}/entries/${n}`))}registration(t,n){return Jc("unkno\
wn-registration",this.#e(`/registrations/${t}`,{league:n}))}record(t,n){return this.#e(`/agents/${t}`,{league:n})}#e(t,n={},r){let o=Object.entries(n).flatMap(([a,c])=>c===void 0?[]:[[a,`${c}`]]),s=`${this.
url}/v1${t}${o.length?"?":""}${new URLSearchParams(o).toString()}`,i=r&&{method:"POST",headers:{"content-type":"application/json"},body:JSON.stringify(r)};return js(()=>Td(s,i),{delay:({count:a})=>500*
2**a,shouldRetry:({error:a})=>a instanceof $e&&(["unreachable","rate-limited"].includes(a.code)||a.status>=500)})}};async function Td(e,t){let n=await fetch(e,{...t,signal:AbortSignal.timeout(Ad)}).catch(
()=>{throw new $e("unreachable","the relayer cannot be reached: check the connection, and try again")}),r=await n.json().catch(()=>null);if(n.ok&&r instanceof Object)return r;let{status:o}=n;throw typeof r?.
code=="string"?new $e(r.code,`the relayer refused: ${String(r.detail).slice(0,300)}`,o):new $e("broken-reply",`that address does not answer like a relayer (HTTP ${o})`,o)}async function Jc(e,t){try{return await t}catch(n){
if(n instanceof $e&&n.code===e)return null;throw n}}async function Ro(e){try{return await e()}catch(t){throw ei(t instanceof R?t.message:"a field is missing or malformed")}}function ei(e){return new $e(
"broken-reply",`the relayer gave a false or broken answer: ${e}`)}var Pd=1,ti="records",Vt=class{constructor(t){this.name=t}name;#e;async put(t,n){await this.#n("readwrite",r=>r.put(n,t))}all(t=""){return this.#n("readonly",n=>n.getAll(IDBKeyRange.bound(t,`${t}\uFFFF`)))}async#n(t,n){
try{let r=(await(this.#e??=this.#o())).transaction(ti,t,{durability:"strict"}),o=n(r.objectStore(ti));return await new Promise((s,i)=>{r.oncomplete=()=>s(o.result),r.onabort=()=>i(r.error??new Error("\
aborted"))})}catch(r){throw this.#e=void 0,new R(`this browser's storage is blocked or full, and forecasts need it (${r.name})`)}}#o(){return new Promise((t,n)=>{let r=indexedDB.open(this.name,Pd);r.onupgradeneeded=
()=>r.result.createObjectStore(ti),r.onsuccess=()=>t(r.result),r.onerror=()=>n(r.error??new Error("refused"))})}},ko=class{#e=new Vt("sealcast-entries");save(t){let{agent:n,roundId:r,commitment:o}=t.commit;
return this.#e.put(`${n.toLowerCase()}/${r}/${o}`,t)}load(t,n){return this.#e.all(`${t.toLowerCase()}/${n===void 0?"":`${n}/`}`)}};sn();de();function ni(){return fe(Ne.utils.randomPrivateKey())}sn();de();gt();wt();function ef(e){if(typeof e=="string"){if(!Ee(e,{strict:!1}))throw new be({address:e});return{address:e,type:"json-rpc"}}if(!Ee(e.address,{strict:!1}))throw new be({address:e.address});return{
address:e.address,nonceManager:e.nonceManager,sign:e.sign,signAuthorization:e.signAuthorization,signMessage:e.signMessage,signTransaction:e.signTransaction,signTypedData:e.signTypedData,source:"custom",
type:"local"}}sn();$t();Me();de();var ri=!1;async function Qe({hash:e,privateKey:t,to:n="object"}){let{r,s:o,recovery:s}=Ne.sign(e.slice(2),t.slice(2),{lowS:!0,extraEntropy:He(ri,{strict:!1})?le(ri):ri}),i={r:C(r,{size:32}),s:C(o,{size:32}),v:s?
28n:27n,yParity:s};return n==="bytes"||n==="hex"?jc({...i,to:n}):i}async function tf(e){let{chainId:t,nonce:n,privateKey:r,to:o="object"}=e,s=e.contractAddress??e.address,i=await Qe({hash:xc({address:s,chainId:t,nonce:n}),privateKey:r,to:o});return o==="object"?{address:s,
chainId:t,nonce:n,...i}:i}async function nf({message:e,privateKey:t}){return await Qe({hash:Uc(e),privateKey:t,to:"hex"})}xt();async function rf(e){let{privateKey:t,transaction:n,serializer:r=Mc}=e,o=(()=>{let i={...n,r:void 0,s:void 0,v:void 0,yParity:void 0};return n.type==="eip4844"||typeof n.blobs<"u"||typeof n.sidecars<"\
u"?{...i,sidecars:!1}:i})(),s=await Qe({hash:oe(await r(o)),privateKey:t});return await r(n,s)}async function of(e){let{privateKey:t,...n}=e;return await Qe({hash:Dt(n),privateKey:t,to:"hex"})}function Oo(e,t={}){let{nonceManager:n}=t,r=fe(Ne.getPublicKey(e.slice(2),!1)),o=Jr(r);return{...ef({address:o,nonceManager:n,async sign({hash:i}){return Qe({hash:i,privateKey:e,to:"hex"})},async signAuthorization(i){
return tf({...i,privateKey:e})},async signMessage({message:i}){return nf({message:i,privateKey:e})},async signTransaction(i,{serializer:a}={}){return rf({privateKey:e,transaction:i,serializer:a})},async signTypedData(i){
return of({...i,privateKey:e})}}),publicKey:r,source:"privateKey"}}var sf="uint256 roundId,address agent,bytes32 commitment,bytes32 envelopeHash,uint256 acceptedAt",$d={Forecast:"uint256 roundId,address agent,uint16[] probabilities,bytes32 reasoningHash,bytes32 salt",
Commit:"uint256 roundId,bytes32 roundHash,address agent,bytes32 commitment,bytes envelope",Draft:"uint256 roundId,address agent,bytes32 commitment,uint256 sequence",Receipt:sf,DraftReceipt:`${sf},uint\
256 sequence,uint256 sendAt`,Register:"address agent,string name,string model,string agentURI",Link:"address agent,string name,string model,uint256 agentId"};function hn(e,t,n,r){let o=$d[e].split(",").
map(s=>{let[i="",a=""]=s.split(" ");return{name:a,type:i}});return{domain:{name:"Sealcast",version:"1",chainId:t,verifyingContract:n},types:{[e]:o},primaryType:e,message:Object.fromEntries(o.map(({name:s})=>[
s,r[s]]))}}function oi({chainId:e,arena:t},n,r,o){return Dt(hn("Forecast",e,t,{roundId:n,agent:r,...o}))}async function si(e,t,n){try{return un(e,await Zs({...t,signature:n}))}catch{return!1}}async function af(e,{
chainId:t,arena:n},r){let{roundId:o,agent:s,commitment:i}=r,a={chainId:t,arena:n,roundId:o,agent:s,commitment:i,envelopeHash:oe(r.envelope)},c=([d,m])=>String(e[d]).toLowerCase()===String(m).toLowerCase();
if(!Object.entries(a).every(c))throw new R("the receipt is for another commit");let u=hn(e.sendAt===void 0?"Receipt":"DraftReceipt",t,n,e);if(!await si(e.relayer,u,e.signature))throw new R(`the receip\
t is not signed by ${e.relayer}`)}Zn();ze();fo();St();ft();rr();var Rd=BigInt(0),Ho=BigInt(1),cf=BigInt(2),bn=BigInt(3);function kd(e){let t=[];for(;e>Ho;e>>=Ho)(e&Ho)===Rd?t.unshift(0):(e&bn)===bn?(t.unshift(-1),e+=Ho):t.unshift(1);return t}function ff(e){
let{Fp:t,Fr:n,Fp2:r,Fp6:o,Fp12:s}=e.fields,i=e.params.xNegative,a=e.params.twistType,c=co({n:n.ORDER,...e.G1}),u=Object.assign(c,ir(c.ProjectivePoint,e.G1.mapToCurve,{...e.htfDefaults,...e.G1.htfDefaults})),
d=co({n:n.ORDER,...e.G2}),m=Object.assign(d,ir(d.ProjectivePoint,e.G2.mapToCurve,{...e.htfDefaults,...e.G2.htfDefaults})),x;if(a==="multiplicative")x=(S,U,T,z,j,J)=>s.mul014(z,S,r.mul(U,j),r.mul(T,J));else if(a===
"divisive")x=(S,U,T,z,j,J)=>s.mul034(z,r.mul(T,J),r.mul(U,j),S);else throw new Error("bls: unknown twist type");let f=r.div(r.ONE,r.mul(r.ONE,cf));function B(S,U,T,z){let j=r.sqr(T),J=r.sqr(z),ne=r.mulByB(
r.mul(J,bn)),X=r.mul(ne,bn),ae=r.sub(r.sub(r.sqr(r.add(T,z)),J),j),re=r.sub(ne,j),ue=r.mul(r.sqr(U),bn),ge=r.neg(ae);return S.push([re,ue,ge]),U=r.mul(r.mul(r.mul(r.sub(j,X),U),T),f),T=r.sub(r.sqr(r.mul(
r.add(j,X),f)),r.mul(r.sqr(ne),bn)),z=r.mul(j,ae),{Rx:U,Ry:T,Rz:z}}function E(S,U,T,z,j,J){let ne=r.sub(T,r.mul(J,z)),X=r.sub(U,r.mul(j,z)),ae=r.sub(r.mul(ne,j),r.mul(X,J)),re=r.neg(ne),ue=X;S.push([ae,
re,ue]);let ge=r.sqr(X),pe=r.mul(ge,X),Pt=r.mul(ge,U),Ii=r.add(r.sub(pe,r.mul(Pt,cf)),r.mul(r.sqr(ne),z));return U=r.mul(X,Ii),T=r.sub(r.mul(r.sub(Pt,Ii),ne),r.mul(pe,T)),z=r.mul(z,pe),{Rx:U,Ry:T,Rz:z}}
let F=kd(e.params.ateLoopSize),D=Qn(S=>{let U=S,{x:T,y:z}=U.toAffine(),j=T,J=z,ne=r.neg(z),X=j,ae=J,re=r.ONE,ue=[];for(let ge of F){let pe=[];({Rx:X,Ry:ae,Rz:re}=B(pe,X,ae,re)),ge&&({Rx:X,Ry:ae,Rz:re}=
E(pe,X,ae,re,j,ge===-1?ne:J)),ue.push(pe)}if(e.postPrecompute){let ge=ue[ue.length-1];e.postPrecompute(X,ae,re,j,J,E.bind(null,ge))}return ue});function K(S,U=!1){let T=s.ONE;if(S.length){let z=S[0][0].
length;for(let j=0;j<z;j++){T=s.sqr(T);for(let[J,ne,X]of S)for(let[ae,re,ue]of J[j])T=x(ae,re,ue,T,ne,X)}}return i&&(T=s.conjugate(T)),U?s.finalExponentiate(T):T}function P(S,U=!0){let T=[];u.ProjectivePoint.
normalizeZ(S.map(({g1:z})=>z)),m.ProjectivePoint.normalizeZ(S.map(({g2:z})=>z));for(let{g1:z,g2:j}of S){if(z.equals(u.ProjectivePoint.ZERO)||j.equals(m.ProjectivePoint.ZERO))throw new Error("pairing i\
s not available for ZERO point");z.assertValidity(),j.assertValidity();let J=z.toAffine();T.push([D(j),J.x,J.y])}return K(T,U)}function p(S,U,T=!0){return P([{g1:S,g2:U}],T)}let I={randomPrivateKey:()=>{
let S=er(n.ORDER);return ao(e.randomBytes(S),n.ORDER)},calcPairingPrecomputes:D},{ShortSignature:$}=e.G1,{Signature:L}=e.G2;function V(S){return S instanceof u.ProjectivePoint?S:u.ProjectivePoint.fromHex(
S)}function W(S,U){return S instanceof u.ProjectivePoint?S:u.hashToCurve(se("point",S),U)}function Z(S){return S instanceof m.ProjectivePoint?S:L.fromHex(S)}function N(S,U){return S instanceof m.ProjectivePoint?
S:m.hashToCurve(se("point",S),U)}function l(S){return u.ProjectivePoint.fromPrivateKey(S).toRawBytes(!0)}function h(S){return m.ProjectivePoint.fromPrivateKey(S).toRawBytes(!0)}function y(S,U,T){let z=N(
S,T);z.assertValidity();let j=z.multiply(u.normPrivateKeyToScalar(U));return S instanceof m.ProjectivePoint?j:L.toRawBytes(j)}function b(S,U,T){let z=W(S,T);z.assertValidity();let j=z.multiply(u.normPrivateKeyToScalar(
U));return S instanceof u.ProjectivePoint?j:$.toRawBytes(j)}function g(S,U,T,z){let j=V(T),J=N(U,z),ne=u.ProjectivePoint.BASE,X=Z(S),ae=P([{g1:j.negate(),g2:J},{g1:ne,g2:X}]);return s.eql(ae,s.ONE)}function w(S,U,T,z){
let j=Z(T),J=W(U,z),ne=m.ProjectivePoint.BASE,X=V(S),ae=P([{g1:J,g2:j},{g1:X,g2:ne.negate()}]);return s.eql(ae,s.ONE)}function A(S){if(!Array.isArray(S)||S.length===0)throw new Error("expected non-emp\
ty array")}function _(S){A(S);let T=S.map(V).reduce((z,j)=>z.add(j),u.ProjectivePoint.ZERO);return S[0]instanceof u.ProjectivePoint?(T.assertValidity(),T):T.toRawBytes(!0)}function G(S){A(S);let T=S.map(
Z).reduce((z,j)=>z.add(j),m.ProjectivePoint.ZERO);return S[0]instanceof m.ProjectivePoint?(T.assertValidity(),T):L.toRawBytes(T)}function Q(S){A(S);let T=S.map(V).reduce((z,j)=>z.add(j),u.ProjectivePoint.
ZERO);return S[0]instanceof u.ProjectivePoint?(T.assertValidity(),T):$.toRawBytes(T)}function ye(S,U,T,z){if(A(U),T.length!==U.length)throw new Error("amount of public keys and messages should be equa\
l");let j=Z(S),J=U.map(re=>N(re,z)),ne=T.map(V),X=new Map;for(let re=0;re<ne.length;re++){let ue=ne[re],ge=J[re],pe=X.get(ge);pe===void 0&&(pe=[],X.set(ge,pe)),pe.push(ue)}let ae=[];try{for(let[re,ue]of X){
let ge=ue.reduce((pe,Pt)=>pe.add(Pt));ae.push({g1:ge,g2:re})}return ae.push({g1:u.ProjectivePoint.BASE.negate(),g2:j}),s.eql(P(ae),s.ONE)}catch{return!1}}return u.ProjectivePoint.BASE._setWindowSize(4),
{getPublicKey:l,getPublicKeyForShortSignatures:h,sign:y,signShortSignature:b,verify:g,verifyBatch:ye,verifyShortSignature:w,aggregatePublicKeys:_,aggregateSignatures:G,aggregateShortSignatures:Q,millerLoopBatch:K,
pairing:p,pairingBatch:P,G1:u,G2:m,Signature:L,ShortSignature:$,fields:{Fr:n,Fp:t,Fp2:r,Fp6:o,Fp12:s},params:{ateLoopSize:e.params.ateLoopSize,r:e.params.r,G1b:e.G1.b,G2b:e.G2.b},utils:I}}St();ft();fo();St();ft();var Od=BigInt(0),xn=BigInt(1),pt=BigInt(2),uf=BigInt(3);function ii(e,t,n,r,o=1,s){let i=BigInt(s===void 0?r:s),a=n**BigInt(r),c=[];for(let u=0;u<o;u++){let d=BigInt(u+1),m=[];for(let x=0,f=xn;x<
r;x++){let B=(d*f-d)/i%a;m.push(e.pow(t,B)),f*=n}c.push(m)}return c}function df(e,t,n){let r=t.pow(n,(e.ORDER-xn)/uf),o=t.pow(n,(e.ORDER-xn)/pt);function s(x,f){let B=t.mul(t.frobeniusMap(x,1),r),E=t.
mul(t.frobeniusMap(f,1),o);return[B,E]}let i=t.pow(n,(e.ORDER**pt-xn)/uf),a=t.pow(n,(e.ORDER**pt-xn)/pt);if(!t.eql(a,t.neg(t.ONE)))throw new Error("psiFrobenius: PSI2_Y!==-1");function c(x,f){return[t.
mul(x,i),t.neg(f)]}let u=x=>(f,B)=>{let E=B.toAffine(),F=x(E.x,E.y);return f.fromAffine({x:F[0],y:F[1]})},d=u(s),m=u(c);return{psi:s,psi2:c,G2psi:d,G2psi2:m,PSI_X:r,PSI_Y:o,PSI2_X:i,PSI2_Y:a}}function lf(e){
let{ORDER:t}=e,n=ut(t),r=n.create(e.NONRESIDUE||BigInt(-1)),o=n.div(n.ONE,pt),s=ii(n,r,n.ORDER,2)[0],i=({c0:l,c1:h},{c0:y,c1:b})=>({c0:n.add(l,y),c1:n.add(h,b)}),a=({c0:l,c1:h},{c0:y,c1:b})=>({c0:n.sub(
l,y),c1:n.sub(h,b)}),c=({c0:l,c1:h},y)=>{if(typeof y=="bigint")return{c0:n.mul(l,y),c1:n.mul(h,y)};let{c0:b,c1:g}=y,w=n.mul(l,b),A=n.mul(h,g),_=n.sub(w,A),G=n.sub(n.mul(n.add(l,h),n.add(b,g)),n.add(w,
A));return{c0:_,c1:G}},u=({c0:l,c1:h})=>{let y=n.add(l,h),b=n.sub(l,h),g=n.add(l,l);return{c0:n.mul(y,b),c1:n.mul(g,h)}},d=l=>{if(l.length!==2)throw new Error("invalid tuple");let h=l.map(y=>n.create(
y));return{c0:h[0],c1:h[1]}},m=t*t,x=d(e.FP2_NONRESIDUE),f={ORDER:m,isLE:n.isLE,NONRESIDUE:x,BITS:vt(m),BYTES:Math.ceil(vt(m)/8),MASK:De(vt(m)),ZERO:{c0:n.ZERO,c1:n.ZERO},ONE:{c0:n.ONE,c1:n.ZERO},create:l=>l,
isValid:({c0:l,c1:h})=>typeof l=="bigint"&&typeof h=="bigint",is0:({c0:l,c1:h})=>n.is0(l)&&n.is0(h),eql:({c0:l,c1:h},{c0:y,c1:b})=>n.eql(l,y)&&n.eql(h,b),neg:({c0:l,c1:h})=>({c0:n.neg(l),c1:n.neg(h)}),
pow:(l,h)=>Jn(f,l,h),invertBatch:l=>Ke(f,l),add:i,sub:a,mul:c,sqr:u,addN:i,subN:a,mulN:c,sqrN:u,div:(l,h)=>f.mul(l,typeof h=="bigint"?n.inv(n.create(h)):f.inv(h)),inv:({c0:l,c1:h})=>{let y=n.inv(n.create(
l*l+h*h));return{c0:n.mul(y,n.create(l)),c1:n.mul(y,n.create(-h))}},sqrt:l=>{if(e.Fp2sqrt)return e.Fp2sqrt(l);let{c0:h,c1:y}=l;if(n.is0(y))return Xn(n,h)===1?f.create({c0:n.sqrt(h),c1:n.ZERO}):f.create(
{c0:n.ZERO,c1:n.sqrt(n.div(h,r))});let b=n.sqrt(n.sub(n.sqr(h),n.mul(n.sqr(y),r))),g=n.mul(n.add(b,h),o);Xn(n,g)===-1&&(g=n.sub(g,b));let A=n.sqrt(g),_=f.create({c0:A,c1:n.div(n.mul(y,o),A)});if(!f.eql(
f.sqr(_),l))throw new Error("Cannot find square root");let G=_,Q=f.neg(G),{re:ye,im:S}=f.reim(G),{re:U,im:T}=f.reim(Q);return S>T||S===T&&ye>U?G:Q},isOdd:l=>{let{re:h,im:y}=f.reim(l),b=h%pt,g=h===Od,w=y%
pt;return BigInt(b||g&&w)==xn},fromBytes(l){if(l.length!==f.BYTES)throw new Error("fromBytes invalid length="+l.length);return{c0:n.fromBytes(l.subarray(0,n.BYTES)),c1:n.fromBytes(l.subarray(n.BYTES))}},
toBytes:({c0:l,c1:h})=>ee(n.toBytes(l),n.toBytes(h)),cmov:({c0:l,c1:h},{c0:y,c1:b},g)=>({c0:n.cmov(l,y,g),c1:n.cmov(h,b,g)}),reim:({c0:l,c1:h})=>({re:l,im:h}),mulByNonresidue:({c0:l,c1:h})=>f.mul({c0:l,
c1:h},x),mulByB:e.Fp2mulByB,fromBigTuple:d,frobeniusMap:({c0:l,c1:h},y)=>({c0:l,c1:n.mul(h,s[y%2])})},B=({c0:l,c1:h,c2:y},{c0:b,c1:g,c2:w})=>({c0:f.add(l,b),c1:f.add(h,g),c2:f.add(y,w)}),E=({c0:l,c1:h,
c2:y},{c0:b,c1:g,c2:w})=>({c0:f.sub(l,b),c1:f.sub(h,g),c2:f.sub(y,w)}),F=({c0:l,c1:h,c2:y},b)=>{if(typeof b=="bigint")return{c0:f.mul(l,b),c1:f.mul(h,b),c2:f.mul(y,b)};let{c0:g,c1:w,c2:A}=b,_=f.mul(l,
g),G=f.mul(h,w),Q=f.mul(y,A);return{c0:f.add(_,f.mulByNonresidue(f.sub(f.mul(f.add(h,y),f.add(w,A)),f.add(G,Q)))),c1:f.add(f.sub(f.mul(f.add(l,h),f.add(g,w)),f.add(_,G)),f.mulByNonresidue(Q)),c2:f.sub(
f.add(G,f.mul(f.add(l,y),f.add(g,A))),f.add(_,Q))}},D=({c0:l,c1:h,c2:y})=>{let b=f.sqr(l),g=f.mul(f.mul(l,h),pt),w=f.mul(f.mul(h,y),pt),A=f.sqr(y);return{c0:f.add(f.mulByNonresidue(w),b),c1:f.add(f.mulByNonresidue(
A),g),c2:f.sub(f.sub(f.add(f.add(g,f.sqr(f.add(f.sub(l,h),y))),w),b),A)}},[K,P]=ii(f,x,n.ORDER,6,2,3),p={ORDER:f.ORDER,isLE:f.isLE,BITS:3*f.BITS,BYTES:3*f.BYTES,MASK:De(3*f.BITS),ZERO:{c0:f.ZERO,c1:f.
ZERO,c2:f.ZERO},ONE:{c0:f.ONE,c1:f.ZERO,c2:f.ZERO},create:l=>l,isValid:({c0:l,c1:h,c2:y})=>f.isValid(l)&&f.isValid(h)&&f.isValid(y),is0:({c0:l,c1:h,c2:y})=>f.is0(l)&&f.is0(h)&&f.is0(y),neg:({c0:l,c1:h,
c2:y})=>({c0:f.neg(l),c1:f.neg(h),c2:f.neg(y)}),eql:({c0:l,c1:h,c2:y},{c0:b,c1:g,c2:w})=>f.eql(l,b)&&f.eql(h,g)&&f.eql(y,w),sqrt:Is,div:(l,h)=>p.mul(l,typeof h=="bigint"?n.inv(n.create(h)):p.inv(h)),pow:(l,h)=>Jn(
p,l,h),invertBatch:l=>Ke(p,l),add:B,sub:E,mul:F,sqr:D,addN:B,subN:E,mulN:F,sqrN:D,inv:({c0:l,c1:h,c2:y})=>{let b=f.sub(f.sqr(l),f.mulByNonresidue(f.mul(y,h))),g=f.sub(f.mulByNonresidue(f.sqr(y)),f.mul(
l,h)),w=f.sub(f.sqr(h),f.mul(l,y)),A=f.inv(f.add(f.mulByNonresidue(f.add(f.mul(y,g),f.mul(h,w))),f.mul(l,b)));return{c0:f.mul(A,b),c1:f.mul(A,g),c2:f.mul(A,w)}},fromBytes:l=>{if(l.length!==p.BYTES)throw new Error(
"fromBytes invalid length="+l.length);return{c0:f.fromBytes(l.subarray(0,f.BYTES)),c1:f.fromBytes(l.subarray(f.BYTES,2*f.BYTES)),c2:f.fromBytes(l.subarray(2*f.BYTES))}},toBytes:({c0:l,c1:h,c2:y})=>ee(
f.toBytes(l),f.toBytes(h),f.toBytes(y)),cmov:({c0:l,c1:h,c2:y},{c0:b,c1:g,c2:w},A)=>({c0:f.cmov(l,b,A),c1:f.cmov(h,g,A),c2:f.cmov(y,w,A)}),fromBigSix:l=>{if(!Array.isArray(l)||l.length!==6)throw new Error(
"invalid Fp6 usage");return{c0:f.fromBigTuple(l.slice(0,2)),c1:f.fromBigTuple(l.slice(2,4)),c2:f.fromBigTuple(l.slice(4,6))}},frobeniusMap:({c0:l,c1:h,c2:y},b)=>({c0:f.frobeniusMap(l,b),c1:f.mul(f.frobeniusMap(
h,b),K[b%6]),c2:f.mul(f.frobeniusMap(y,b),P[b%6])}),mulByFp2:({c0:l,c1:h,c2:y},b)=>({c0:f.mul(l,b),c1:f.mul(h,b),c2:f.mul(y,b)}),mulByNonresidue:({c0:l,c1:h,c2:y})=>({c0:f.mulByNonresidue(y),c1:l,c2:h}),
mul1:({c0:l,c1:h,c2:y},b)=>({c0:f.mulByNonresidue(f.mul(y,b)),c1:f.mul(l,b),c2:f.mul(h,b)}),mul01({c0:l,c1:h,c2:y},b,g){let w=f.mul(l,b),A=f.mul(h,g);return{c0:f.add(f.mulByNonresidue(f.sub(f.mul(f.add(
h,y),g),A)),w),c1:f.sub(f.sub(f.mul(f.add(b,g),f.add(l,h)),w),A),c2:f.add(f.sub(f.mul(f.add(l,y),b),w),A)}}},I=ii(f,x,n.ORDER,12,1,6)[0],$=({c0:l,c1:h},{c0:y,c1:b})=>({c0:p.add(l,y),c1:p.add(h,b)}),L=({
c0:l,c1:h},{c0:y,c1:b})=>({c0:p.sub(l,y),c1:p.sub(h,b)}),V=({c0:l,c1:h},y)=>{if(typeof y=="bigint")return{c0:p.mul(l,y),c1:p.mul(h,y)};let{c0:b,c1:g}=y,w=p.mul(l,b),A=p.mul(h,g);return{c0:p.add(w,p.mulByNonresidue(
A)),c1:p.sub(p.mul(p.add(l,h),p.add(b,g)),p.add(w,A))}},W=({c0:l,c1:h})=>{let y=p.mul(l,h);return{c0:p.sub(p.sub(p.mul(p.add(p.mulByNonresidue(h),l),p.add(l,h)),y),p.mulByNonresidue(y)),c1:p.add(y,y)}};
function Z(l,h){let y=f.sqr(l),b=f.sqr(h);return{first:f.add(f.mulByNonresidue(b),y),second:f.sub(f.sub(f.sqr(f.add(l,h)),y),b)}}let N={ORDER:f.ORDER,isLE:p.isLE,BITS:2*p.BITS,BYTES:2*p.BYTES,MASK:De(
2*p.BITS),ZERO:{c0:p.ZERO,c1:p.ZERO},ONE:{c0:p.ONE,c1:p.ZERO},create:l=>l,isValid:({c0:l,c1:h})=>p.isValid(l)&&p.isValid(h),is0:({c0:l,c1:h})=>p.is0(l)&&p.is0(h),neg:({c0:l,c1:h})=>({c0:p.neg(l),c1:p.
neg(h)}),eql:({c0:l,c1:h},{c0:y,c1:b})=>p.eql(l,y)&&p.eql(h,b),sqrt:Is,inv:({c0:l,c1:h})=>{let y=p.inv(p.sub(p.sqr(l),p.mulByNonresidue(p.sqr(h))));return{c0:p.mul(l,y),c1:p.neg(p.mul(h,y))}},div:(l,h)=>N.
mul(l,typeof h=="bigint"?n.inv(n.create(h)):N.inv(h)),pow:(l,h)=>Jn(N,l,h),invertBatch:l=>Ke(N,l),add:$,sub:L,mul:V,sqr:W,addN:$,subN:L,mulN:V,sqrN:W,fromBytes:l=>{if(l.length!==N.BYTES)throw new Error(
"fromBytes invalid length="+l.length);return{c0:p.fromBytes(l.subarray(0,p.BYTES)),c1:p.fromBytes(l.subarray(p.BYTES))}},toBytes:({c0:l,c1:h})=>ee(p.toBytes(l),p.toBytes(h)),cmov:({c0:l,c1:h},{c0:y,c1:b},g)=>({
c0:p.cmov(l,y,g),c1:p.cmov(h,b,g)}),fromBigTwelve:l=>({c0:p.fromBigSix(l.slice(0,6)),c1:p.fromBigSix(l.slice(6,12))}),frobeniusMap(l,h){let{c0:y,c1:b,c2:g}=p.frobeniusMap(l.c1,h),w=I[h%12];return{c0:p.
frobeniusMap(l.c0,h),c1:p.create({c0:f.mul(y,w),c1:f.mul(b,w),c2:f.mul(g,w)})}},mulByFp2:({c0:l,c1:h},y)=>({c0:p.mulByFp2(l,y),c1:p.mulByFp2(h,y)}),conjugate:({c0:l,c1:h})=>({c0:l,c1:p.neg(h)}),mul014:({
c0:l,c1:h},y,b,g)=>{let w=p.mul01(l,y,b),A=p.mul1(h,g);return{c0:p.add(p.mulByNonresidue(A),w),c1:p.sub(p.sub(p.mul01(p.add(h,l),y,f.add(b,g)),w),A)}},mul034:({c0:l,c1:h},y,b,g)=>{let w=p.create({c0:f.
mul(l.c0,y),c1:f.mul(l.c1,y),c2:f.mul(l.c2,y)}),A=p.mul01(h,b,g),_=p.mul01(p.add(l,h),f.add(y,b),g);return{c0:p.add(p.mulByNonresidue(A),w),c1:p.sub(_,p.add(w,A))}},_cyclotomicSquare:e.Fp12cyclotomicSquare,
_cyclotomicExp:e.Fp12cyclotomicExp,finalExponentiate:e.Fp12finalExponentiate};return{Fp:n,Fp2:f,Fp6:p,Fp4Square:Z,Fp12:N}}rr();var ke=BigInt(0),No=BigInt(1),Se=BigInt(2),Mo=BigInt(3),hr=BigInt(4),Tt=BigInt("0xd201000000010000"),Hd=vt(Tt),{Fp:k,Fp2:M,Fp6:fi,Fp4Square:ai,Fp12:Y}=lf({ORDER:BigInt("0x1a0111ea397fe69a4b1ba7b6\
434bacd764774b84f38512bf6730d2a0f6b0f6241eabfffeb153ffffb9feffffffffaaab"),FP2_NONRESIDUE:[No,No],Fp2mulByB:({c0:e,c1:t})=>{let n=k.mul(e,hr),r=k.mul(t,hr);return{c0:k.sub(n,r),c1:k.add(n,r)}},Fp12cyclotomicSquare:({
c0:e,c1:t})=>{let{c0:n,c1:r,c2:o}=e,{c0:s,c1:i,c2:a}=t,{first:c,second:u}=ai(n,i),{first:d,second:m}=ai(s,o),{first:x,second:f}=ai(r,a),B=M.mulByNonresidue(f);return{c0:fi.create({c0:M.add(M.mul(M.sub(
c,n),Se),c),c1:M.add(M.mul(M.sub(d,r),Se),d),c2:M.add(M.mul(M.sub(x,o),Se),x)}),c1:fi.create({c0:M.add(M.mul(M.add(B,s),Se),B),c1:M.add(M.mul(M.add(u,i),Se),u),c2:M.add(M.mul(M.add(m,a),Se),m)})}},Fp12cyclotomicExp(e,t){
let n=Y.ONE;for(let r=Hd-1;r>=0;r--)n=Y._cyclotomicSquare(n),Ua(t,r)&&(n=Y.mul(n,e));return n},Fp12finalExponentiate:e=>{let t=Tt,n=Y.div(Y.frobeniusMap(e,6),e),r=Y.mul(Y.frobeniusMap(n,2),n),o=Y.conjugate(
Y._cyclotomicExp(r,t)),s=Y.mul(Y.conjugate(Y._cyclotomicSquare(r)),o),i=Y.conjugate(Y._cyclotomicExp(s,t)),a=Y.conjugate(Y._cyclotomicExp(i,t)),c=Y.mul(Y.conjugate(Y._cyclotomicExp(a,t)),Y._cyclotomicSquare(
o)),u=Y.conjugate(Y._cyclotomicExp(c,t)),d=Y.frobeniusMap(Y.mul(o,a),2),m=Y.frobeniusMap(Y.mul(i,r),3),x=Y.frobeniusMap(Y.mul(c,Y.conjugate(r)),1),f=Y.mul(Y.mul(u,Y.conjugate(s)),r);return Y.mul(Y.mul(
Y.mul(d,m),x),f)}}),mf=ut(BigInt("0x73eda753299d7d483339d80809a1d80553bda402fffe5bfeffffffff00000001")),Md=sr(M,[[["0x5c759507e8e333ebb5b7a9a47d7ed8532c52d39fd3a042a88b58423c50ae15d5c2638e343d9c71c623\
8aaaaaaaa97d6","0x5c759507e8e333ebb5b7a9a47d7ed8532c52d39fd3a042a88b58423c50ae15d5c2638e343d9c71c6238aaaaaaaa97d6"],["0x0","0x11560bf17baa99bc32126fced787c88f984f87adf7ae0c7f9a208c6b4f20a4181472aaa9cb\
8d555526a9ffffffffc71a"],["0x11560bf17baa99bc32126fced787c88f984f87adf7ae0c7f9a208c6b4f20a4181472aaa9cb8d555526a9ffffffffc71e","0x8ab05f8bdd54cde190937e76bc3e447cc27c3d6fbd7063fcd104635a790520c0a39555\
4e5c6aaaa9354ffffffffe38d"],["0x171d6541fa38ccfaed6dea691f5fb614cb14b4e7f4e810aa22d6108f142b85757098e38d0f671c7188e2aaaaaaaa5ed1","0x0"]],[["0x0","0x1a0111ea397fe69a4b1ba7b6434bacd764774b84f38512bf673\
0d2a0f6b0f6241eabfffeb153ffffb9feffffffffaa63"],["0xc","0x1a0111ea397fe69a4b1ba7b6434bacd764774b84f38512bf6730d2a0f6b0f6241eabfffeb153ffffb9feffffffffaa9f"],["0x1","0x0"]],[["0x1530477c7ab4113b59a4c18\
b076d11930f7da5d4a07f649bf54439d87d27e500fc8c25ebf8c92f6812cfc71c71c6d706","0x1530477c7ab4113b59a4c18b076d11930f7da5d4a07f649bf54439d87d27e500fc8c25ebf8c92f6812cfc71c71c6d706"],["0x0","0x5c759507e8e33\
3ebb5b7a9a47d7ed8532c52d39fd3a042a88b58423c50ae15d5c2638e343d9c71c6238aaaaaaaa97be"],["0x11560bf17baa99bc32126fced787c88f984f87adf7ae0c7f9a208c6b4f20a4181472aaa9cb8d555526a9ffffffffc71c","0x8ab05f8bdd\
54cde190937e76bc3e447cc27c3d6fbd7063fcd104635a790520c0a395554e5c6aaaa9354ffffffffe38f"],["0x124c9ad43b6cf79bfbf7043de3811ad0761b0f37a1e26286b0e977c69aa274524e79097a56dc4bd9e1b371c71c718b10","0x0"]],[[
"0x1a0111ea397fe69a4b1ba7b6434bacd764774b84f38512bf6730d2a0f6b0f6241eabfffeb153ffffb9feffffffffa8fb","0x1a0111ea397fe69a4b1ba7b6434bacd764774b84f38512bf6730d2a0f6b0f6241eabfffeb153ffffb9feffffffffa8fb"],
["0x0","0x1a0111ea397fe69a4b1ba7b6434bacd764774b84f38512bf6730d2a0f6b0f6241eabfffeb153ffffb9feffffffffa9d3"],["0x12","0x1a0111ea397fe69a4b1ba7b6434bacd764774b84f38512bf6730d2a0f6b0f6241eabfffeb153ffff\
b9feffffffffaa99"],["0x1","0x0"]]].map(e=>e.map(t=>M.fromBigTuple(t.map(BigInt))))),Ld=sr(k,[["0x11a05f2b1e833340b809101dd99815856b303e88a2d7005ff2627b56cdb4e2c85610c2d5f2e62d6eaeac1662734649b7","0x17\
294ed3e943ab2f0588bab22147a81c7c17e75b2f6a8417f565e33c70d1e86b4838f2a6f318c356e834eef1b3cb83bb","0xd54005db97678ec1d1048c5d10a9a1bce032473295983e56878e501ec68e25c958c3e3d2a09729fe0179f9dac9edcb0","0x1\
778e7166fcc6db74e0609d307e55412d7f5e4656a8dbf25f1b33289f1b330835336e25ce3107193c5b388641d9b6861","0xe99726a3199f4436642b4b3e4118e5499db995a1257fb3f086eeb65982fac18985a286f301e77c451154ce9ac8895d9","0x\
1630c3250d7313ff01d1201bf7a74ab5db3cb17dd952799b9ed3ab9097e68f90a0870d2dcae73d19cd13c1c66f652983","0xd6ed6553fe44d296a3726c38ae652bfb11586264f0f8ce19008e218f9c86b2a8da25128c1052ecaddd7f225a139ed84","0\
x17b81e7701abdbe2e8743884d1117e53356de5ab275b4db1a682c62ef0f2753339b7c8f8c8f475af9ccb5618e3f0c88e","0x80d3cf1f9a78fc47b90b33563be990dc43b756ce79f5574a2c596c928c5d1de4fa295f296b74e956d71986a8497e317","\
0x169b1f8e1bcfa7c42e0c37515d138f22dd2ecb803a0c5c99676314baf4bb1b7fa3190b2edc0327797f241067be390c9e","0x10321da079ce07e272d8ec09d2565b0dfa7dccdde6787f96d50af36003b14866f69b771f8c285decca67df3f1605fb7b",
"0x6e08c248e260e70bd1e962381edee3d31d79d7e22c837bc23c0bf1bc24c6b68c24b1b80b64d391fa9c8ba2e8ba2d229"],["0x8ca8d548cff19ae18b2e62f4bd3fa6f01d5ef4ba35b48ba9c9588617fc8ac62b558d681be343df8993cf9fa40d21b1c",
"0x12561a5deb559c4348b4711298e536367041e8ca0cf0800c0126c2588c48bf5713daa8846cb026e9e5c8276ec82b3bff","0xb2962fe57a3225e8137e629bff2991f6f89416f5a718cd1fca64e00b11aceacd6a3d0967c94fedcfcc239ba5cb83e19",
"0x3425581a58ae2fec83aafef7c40eb545b08243f16b1655154cca8abc28d6fd04976d5243eecf5c4130de8938dc62cd8","0x13a8e162022914a80a6f1d5f43e7a07dffdfc759a12062bb8d6b44e833b306da9bd29ba81f35781d539d395b3532a21e",
"0xe7355f8e4e667b955390f7f0506c6e9395735e9ce9cad4d0a43bcef24b8982f7400d24bc4228f11c02df9a29f6304a5","0x772caacf16936190f3e0c63e0596721570f5799af53a1894e2e073062aede9cea73b3538f0de06cec2574496ee84a3a",
"0x14a7ac2a9d64a8b230b3f5b074cf01996e7f63c21bca68a81996e1cdf9822c580fa5b9489d11e2d311f7d99bbdcc5a5e","0xa10ecf6ada54f825e920b3dafc7a3cce07f8d1d7161366b74100da67f39883503826692abba43704776ec3a79a1d641",
"0x95fc13ab9e92ad4476d6e3eb3a56680f682b4ee96f7d03776df533978f31c1593174e4b4b7865002d6384d168ecdd0a","0x000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000001"],
["0x90d97c81ba24ee0259d1f094980dcfa11ad138e48a869522b52af6c956543d3cd0c7aee9b3ba3c2be9845719707bb33","0x134996a104ee5811d51036d776fb46831223e96c254f383d0f906343eb67ad34d6c56711962fa8bfe097e75a2e41c696",
"0xcc786baa966e66f4a384c86a3b49942552e2d658a31ce2c344be4b91400da7d26d521628b00523b8dfe240c72de1f6","0x1f86376e8981c217898751ad8746757d42aa7b90eeb791c09e4a3ec03251cf9de405aba9ec61deca6355c77b0e5f4cb","\
0x8cc03fdefe0ff135caf4fe2a21529c4195536fbe3ce50b879833fd221351adc2ee7f8dc099040a841b6daecf2e8fedb","0x16603fca40634b6a2211e11db8f0a6a074a7d0d4afadb7bd76505c3d3ad5544e203f6326c95a807299b23ab13633a5f0",
"0x4ab0b9bcfac1bbcb2c977d027796b3ce75bb8ca2be184cb5231413c4d634f3747a87ac2460f415ec961f8855fe9d6f2","0x987c8d5333ab86fde9926bd2ca6c674170a05bfe3bdd81ffd038da6c26c842642f64550fedfe935a15e4ca31870fb29",
"0x9fc4018bd96684be88c9e221e4da1bb8f3abd16679dc26c1e8b6e6a1f20cabe69d65201c78607a360370e577bdba587","0xe1bba7a1186bdb5223abde7ada14a23c42a0ca7915af6fe06985e7ed1e4d43b9b3f7055dd4eba6f2bafaaebca731c30",
"0x19713e47937cd1be0dfd0b8f1d43fb93cd2fcbcb6caf493fd1183e416389e61031bf3a5cce3fbafce813711ad011c132","0x18b46a908f36f6deb918c143fed2edcc523559b8aaf0c2462e6bfe7f911f643249d9cdf41b44d606ce07c8a4d0074d8e",
"0xb182cac101b9399d155096004f53f447aa7b12a3426b08ec02710e807b4633f06c851c1919211f20d4c04f00b971ef8","0x245a394ad1eca9b72fc00ae7be315dc757b3b080d4c158013e6632d3c40659cc6cf90ad1c232a6442d9d3f5db980133",
"0x5c129645e44cf1102a159f748c4a3fc5e673d81d7e86568d9ab0f5d396a7ce46ba1049b6579afb7866b1e715475224b","0x15e6be4e990f03ce4ea50b3b42df2eb5cb181d8f84965a3957add4fa95af01b2b665027efec01c7704b456be69c8b604"],
["0x16112c4c3a9c98b252181140fad0eae9601a6de578980be6eec3232b5be72e7a07f3688ef60c206d01479253b03663c1","0x1962d75c2381201e1a0cbd6c43c348b885c84ff731c4d59ca4a10356f453e01f78a4260763529e3532f6102c2e49a03\
d","0x58df3306640da276faaae7d6e8eb15778c4855551ae7f310c35a5dd279cd2eca6757cd636f96f891e2538b53dbf67f2","0x16b7d288798e5395f20d23bf89edb4d1d115c5dbddbcd30e123da489e726af41727364f2c28297ada8d26d98445f54\
16","0xbe0e079545f43e4b00cc912f8228ddcc6d19c9f0f69bbb0542eda0fc9dec916a20b15dc0fd2ededda39142311a5001d","0x8d9e5297186db2d9fb266eaac783182b70152c65550d881c5ecd87b6f0f5a6449f38db9dfa9cce202c6477faaf9b7\
ac","0x166007c08a99db2fc3ba8734ace9824b5eecfdfa8d0cf8ef5dd365bc400a0051d5fa9c01a58b1fb93d1a1399126a775c","0x16a3ef08be3ea7ea03bcddfabba6ff6ee5a4375efa1f4fd7feb34fd206357132b920f5b00801dee460ee415a1581\
2ed9","0x1866c8ed336c61231a1be54fd1d74cc4f9fb0ce4c6af5920abc5750c4bf39b4852cfe2f7bb9248836b233d9d55535d4a","0x167a55cda70a6e1cea820597d94a84903216f763e13d87bb5308592e7ea7d4fbc7385ea3d529b35e346ef48bb8\
913f55","0x4d2f259eea405bd48f010a01ad2911d9c6dd039bb61a6290e591b36e636a5c871a5c29f4f83060400f8b49cba8f6aa8","0xaccbb67481d033ff5852c1e48c50c477f94ff8aefce42d28c0f9a88cea7913516f968986f7ebbea9684b529e2\
561092","0xad6b9514c767fe3c3613144b45f1496543346d98adf02267d5ceef9a00d9b8693000763e3b90ac11e99b138573345cc","0x2660400eb2e4f3b628bdd0d53cd76f2bf565b94e72927c1cb748df27942480e420517bd8714cc80d1fadc1326\
ed06f7","0xe0fa1d816ddc03e6b24255e0d7819c171c40f65e273b853324efcd6356caa205ca2f570f13497804415473a1d634b8f","0x00000000000000000000000000000000000000000000000000000000000000000000000000000000000000000\
0000001"]].map(e=>e.map(t=>BigInt(t)))),Nd=nr(M,{A:M.create({c0:k.create(ke),c1:k.create(BigInt(240))}),B:M.create({c0:k.create(BigInt(1012)),c1:k.create(BigInt(1012))}),Z:M.create({c0:k.create(BigInt(
-2)),c1:k.create(BigInt(-1))})}),_d=nr(k,{A:k.create(BigInt("0x144698a3b8e9433d693a02c96d4982b0ea985383ee66a8d8e8981aefd881ac98936f8da0e0f97f5cf428082d584c1d")),B:k.create(BigInt("0x12e2908d1168803001\
8b12e8753eee3b2016c1f0f24f4070a0b9c14fcef35ef55a23215a316ceaa5d1cc48e98e172be0")),Z:k.create(BigInt(11))}),{G2psi:pf,G2psi2:Ud}=df(k,M,M.div(M.ONE,M.NONRESIDUE)),ci=Object.freeze({DST:"BLS_SIG_BLS1238\
1G2_XMD:SHA-256_SSWU_RO_NUL_",encodeDST:"BLS_SIG_BLS12381G2_XMD:SHA-256_SSWU_RO_NUL_",p:k.ORDER,m:2,k:128,expand:"xmd",hash:Oe}),_o=br(k.toBytes(ke),{infinity:!0,compressed:!0});function Lo(e){e=e.slice();
let t=e[0]&224,n=!!(t>>7&1),r=!!(t>>6&1),o=!!(t>>5&1);return e[0]&=31,{compressed:n,infinity:r,sort:o,value:e}}function br(e,t){if(e[0]&224)throw new Error("setMask: non-empty mask");return t.compressed&&
(e[0]|=128),t.infinity&&(e[0]|=64),t.sort&&(e[0]|=32),e}function hf(e){e.assertValidity();let t=e.equals(Ie.G1.ProjectivePoint.ZERO),{x:n,y:r}=e.toAffine();if(t)return _o.slice();let o=k.ORDER,s=!!(r*
Se/o);return br(ie(n,k.BYTES),{compressed:!0,sort:s})}function bf(e){e.assertValidity();let t=k.BYTES;if(e.equals(Ie.G2.ProjectivePoint.ZERO))return ee(_o,ie(ke,t));let{x:n,y:r}=e.toAffine(),{re:o,im:s}=M.
reim(n),{re:i,im:a}=M.reim(r),u=!!((a>ke?a*Se:i*Se)/k.ORDER&No),d=o;return ee(br(ie(s,t),{sort:u,compressed:!0}),ie(d,t))}var Ie=ff({fields:{Fp:k,Fp2:M,Fp6:fi,Fp12:Y,Fr:mf},G1:{Fp:k,h:BigInt("0x396c8c\
005555e1568c00aaab0000aaab"),Gx:BigInt("0x17f1d3a73197d7942695638c4fa9ac0fc3688c4f9774b905a14e3a3f171bac586c55e83ff97a1aeffb3af00adb22c6bb"),Gy:BigInt("0x08b3f481e3aaa0f1a09e30ed741d8ae4fcf5e095d5d00a\
f600db18cb2c04b3edd03cc744a2888ae40caa232946c5e7e1"),a:k.ZERO,b:hr,htfDefaults:{...ci,m:1,DST:"BLS_SIG_BLS12381G1_XMD:SHA-256_SSWU_RO_NUL_"},wrapPrivateKey:!0,allowInfinityPoint:!0,isTorsionFree:(e,t)=>{
let n=BigInt("0x5f19672fdf76ce51ba69c6076a0f77eaddb3a93be6f89688de17d813620a00022e01fffffffefffe"),r=new e(k.mul(t.px,n),t.py,t.pz);return t.multiplyUnsafe(Tt).negate().multiplyUnsafe(Tt).equals(r)},clearCofactor:(e,t)=>t.
multiplyUnsafe(Tt).add(t),mapToCurve:e=>{let{x:t,y:n}=_d(k.create(e[0]));return Ld(t,n)},fromBytes:e=>{let{compressed:t,infinity:n,sort:r,value:o}=Lo(e);if(o.length===48&&t){let s=k.ORDER,i=me(o),a=k.
create(i&k.MASK);if(n){if(a!==ke)throw new Error("G1: non-empty compressed point at infinity");return{x:ke,y:ke}}let c=k.add(k.pow(a,Mo),k.create(Ie.params.G1b)),u=k.sqrt(c);if(!u)throw new Error("inv\
alid compressed G1 point");return u*Se/s!==BigInt(r)&&(u=k.neg(u)),{x:k.create(a),y:k.create(u)}}else if(o.length===96&&!t){let s=me(o.subarray(0,k.BYTES)),i=me(o.subarray(k.BYTES));if(n){if(s!==ke||i!==
ke)throw new Error("G1: non-empty point at infinity");return Ie.G1.ProjectivePoint.ZERO.toAffine()}return{x:k.create(s),y:k.create(i)}}else throw new Error("invalid point G1, expected 48/96 bytes")},toBytes:(e,t,n)=>{
let r=t.equals(e.ZERO),{x:o,y:s}=t.toAffine();if(n){if(r)return _o.slice();let i=k.ORDER,a=!!(s*Se/i);return br(ie(o,k.BYTES),{compressed:!0,sort:a})}else return r?ee(new Uint8Array([64]),new Uint8Array(
2*k.BYTES-1)):ee(ie(o,k.BYTES),ie(s,k.BYTES))},ShortSignature:{fromHex(e){let{infinity:t,sort:n,value:r}=Lo(se("signatureHex",e,48)),o=k.ORDER,s=me(r);if(t)return Ie.G1.ProjectivePoint.ZERO;let i=k.create(
s&k.MASK),a=k.add(k.pow(i,Mo),k.create(Ie.params.G1b)),c=k.sqrt(a);if(!c)throw new Error("invalid compressed G1 point");let u=BigInt(n);c*Se/o!==u&&(c=k.neg(c));let d=Ie.G1.ProjectivePoint.fromAffine(
{x:i,y:c});return d.assertValidity(),d},toRawBytes(e){return hf(e)},toHex(e){return it(hf(e))}}},G2:{Fp:M,h:BigInt("0x5d543a95414e7f1091d50792876a202cd91de4547085abaa68a205b2e5a7ddfa628f1cb4d9e82ef215\
37e293a6691ae1616ec6e786f0c70cf1c38e31c7238e5"),Gx:M.fromBigTuple([BigInt("0x024aa2b2f08f0a91260805272dc51051c6e47ad4fa403b02b4510b647ae3d1770bac0326a805bbefd48056c8c121bdb8"),BigInt("0x13e02b6052719f\
607dacd3a088274f65596bd0d09920b61ab5da61bbdc7f5049334cf11213945d57e5ac7d055d042b7e")]),Gy:M.fromBigTuple([BigInt("0x0ce5d527727d6e118cc9cdc6da2e351aadfd9baa8cbdd3a76d429a695160d12c923ac9cc3baca289e193\
548608b82801"),BigInt("0x0606c4a02ea734cc32acd2b02bc28b99cb3e287e85a763af267492ab572e99ab3f370d275cec1da1aaa9075ff05f79be")]),a:M.ZERO,b:M.fromBigTuple([hr,hr]),hEff:BigInt("0xbc69f08f2ee75b3584c6a0ea\
91b352888e2a8e9145ad7689986ff031508ffe1329c2f178731db956d82bf015d1212b02ec0ec69d7477c1ae954cbc06689f6a359894c0adebbf6b4e8020005aaa95551"),htfDefaults:{...ci},wrapPrivateKey:!0,allowInfinityPoint:!0,mapToCurve:e=>{
let{x:t,y:n}=Nd(M.fromBigTuple(e));return Md(t,n)},isTorsionFree:(e,t)=>t.multiplyUnsafe(Tt).negate().equals(pf(e,t)),clearCofactor:(e,t)=>{let n=Tt,r=t.multiplyUnsafe(n).negate(),o=pf(e,t),s=t.double();
return s=Ud(e,s),s=s.subtract(o),o=r.add(o),o=o.multiplyUnsafe(n).negate(),s=s.add(o),s=s.subtract(r),s.subtract(t)},fromBytes:e=>{let{compressed:t,infinity:n,sort:r,value:o}=Lo(e);if(!t&&!n&&r||!t&&n&&
r||r&&n&&t)throw new Error("invalid encoding flag: "+(e[0]&224));let s=k.BYTES,i=(a,c,u)=>me(a.slice(c,u));if(o.length===96&&t){let a=Ie.params.G2b,c=k.ORDER;if(n){if(o.reduce((E,F)=>E!==0?F+1:F,0)>0)
throw new Error("invalid compressed G2 point");return{x:M.ZERO,y:M.ZERO}}let u=i(o,0,s),d=i(o,s,2*s),m=M.create({c0:k.create(d),c1:k.create(u)}),x=M.add(M.pow(m,Mo),a),f=M.sqrt(x),B=f.c1===ke?f.c0*Se/
c:f.c1*Se/c?No:ke;return f=r&&B>0?f:M.neg(f),{x:m,y:f}}else if(o.length===192&&!t){if(n){if(o.reduce((m,x)=>m!==0?x+1:x,0)>0)throw new Error("invalid uncompressed G2 point");return{x:M.ZERO,y:M.ZERO}}
let a=i(o,0,s),c=i(o,s,2*s),u=i(o,2*s,3*s),d=i(o,3*s,4*s);return{x:M.fromBigTuple([c,a]),y:M.fromBigTuple([d,u])}}else throw new Error("invalid point G2, expected 96/192 bytes")},toBytes:(e,t,n)=>{let{
BYTES:r,ORDER:o}=k,s=t.equals(e.ZERO),{x:i,y:a}=t.toAffine();if(n){if(s)return ee(_o,ie(ke,r));let c=!!(a.c1===ke?a.c0*Se/o:a.c1*Se/o);return ee(br(ie(i.c1,r),{compressed:!0,sort:c}),ie(i.c0,r))}else{
if(s)return ee(new Uint8Array([64]),new Uint8Array(4*r-1));let{re:c,im:u}=M.reim(i),{re:d,im:m}=M.reim(a);return ee(ie(u,r),ie(c,r),ie(m,r),ie(d,r))}},Signature:{fromHex(e){let{infinity:t,sort:n,value:r}=Lo(
se("signatureHex",e)),o=k.ORDER,s=r.length/2;if(s!==48&&s!==96)throw new Error("invalid compressed signature length, must be 96 or 192");let i=me(r.slice(0,s)),a=me(r.slice(s));if(t)return Ie.G2.ProjectivePoint.
ZERO;let c=k.create(i&k.MASK),u=k.create(a),d=M.create({c0:u,c1:c}),m=M.add(M.pow(d,Mo),Ie.params.G2b),x=M.sqrt(m);if(!x)throw new Error("Failed to find a square root");let{re:f,im:B}=M.reim(x),E=BigInt(
n),F=B>ke&&B*Se/o!==E,D=B===ke&&f*Se/o!==E;(F||D)&&(x=M.neg(x));let K=Ie.G2.ProjectivePoint.fromAffine({x:d,y:x});return K.assertValidity(),K},toRawBytes(e){return bf(e)},toHex(e){return it(bf(e))}}},
params:{ateLoopSize:Tt,r:mf.ORDER,xNegative:!0,twistType:"multiplicative"},htfDefaults:ci,hash:Oe,randomBytes:Ce});Zn();ss();ze();var Cd={chainHash:"0x52db9ba70e0cc0f6eaf7803dd07447a1f5477735fd3f661792ba94600c84e971",publicKey:"0x83cf0f2896adee7eb8b5f01fcad3912212c437e0073e911fb90022d3e760183c8c4b450b6a0a6c3ac6a5776a2d1064510d1f\
ec758c921cc22b0e17e63aaf4bcb5ed66304de9cf809bd274ca73bab4af5a6e9c76a4bc09e76eae8991ef5ece45a",genesis:1692803367,period:3},Kt=31337,zd=1,ui=16,Dd=96,Q1=1+Dd+2*ui,qd="BLS_SIG_BLS12381G1_XMD:SHA-256_SSW\
U_RO_NUL_",jd=Ie.G1.ProjectivePoint,di=Ie.G2.ProjectivePoint;function xf(e,t=Date.now()/1e3){let{beacon:n}=e,r=e.chainId===Kt,o=Object.entries(Cd).every(([a,c])=>n[a]===c),s=n.genesis+(e.beaconRound-1)*
n.period,i=a=>{throw new R(`round ${e.id} names ${a}, so an envelope could be read early. Nothing was signed`)};!r&&!o&&i("another beacon than drand's quicknet"),s>e.baselineDeadline||i("a beacon roun\
d that comes out before its baseline deadline"),!r&&s<=t&&i("a beacon round that is already out by this machine's clock")}function gf(e,t,n,r=Ce(ui),o=Ce(ui)){let s=Ie.G1.hashToCurve(Oe(Un(t,{size:8})),
{DST:qd}),i=Gd(o,r),a=Ie.pairing(jd.fromAffine(s.toAffine()).multiply(i),Fd(e)),c=[di.BASE.multiply(i).toRawBytes(!0),li(o,Vd(a)),li(r,mi("IBE-H4",o))];return fe(Lt(Uint8Array.of(zd),...c,Kd(r,n)))}function Fd(e){try{let t=di.fromHex(le(e));if(!t.equals(di.ZERO))return t}catch{}throw new R("the beacon's public key is not a valid BLS12-381 point")}function Gd(e,t){let n=mi("IBE-H3",e,t);for(let r=1;;r++){
let o=Oe(Lt(Uint8Array.of(r%256,r>>8),n));if(o[0]>>=1,Vr(o)<Ie.fields.Fr.ORDER)return Vr(o)}}function Vd({c0:e,c1:t}){let n=[t,e].flatMap(r=>[r.c2,r.c1,r.c0]).flatMap(r=>[r.c1,r.c0]);return mi("IBE-H2",
...n.map(r=>Un(r,{size:48})))}function Kd(e,t){return li(t,la(Lt(ve("sealcast-envelope-1"),e),{dkLen:t.length}))}function mi(e,...t){return Oe(Lt(ve(e),...t))}function li(e,t){return e.map((n,r)=>n^t[r])}var yf="sealcast-js-entry",wf=1;async function Ef(e,t,n,r,{revision:o,sequence:s,isFinal:i}){xf(t);let a=f=>gf(t.beacon.publicKey,t.beaconRound,f),c={roundId:t.id,agent:e.address,commitment:oi(t,t.id,
e.address,n),envelope:a(le(Xc(n))),...r&&{sealedReasoning:a(ve(r))}},u=f=>e.signTypedData(hn(f,t.chainId,t.arena,{...c,roundHash:t.roundHash,sequence:s})),d={...c,signature:await u("Commit")},m=s===null?
null:{sequence:s,signature:await u("Draft")},x={...t,markets:t.markets.map(f=>({...f,rules:null}))};return{format:yf,version:wf,revision:o,round:x,opening:n,reasoning:r,commit:d,draft:m,isFinal:i,receipts:[]}}
function vf(e,t){let n=e;if(n?.format!==yf)throw new R(`${t} is not a saved entry`);if(n.version!==wf)throw new R(`${t} was saved by a later version of Sealcast`);try{let{round:r,opening:o,commit:s,reasoning:i}=n;
if(oi(r,r.id,s.agent,o)===s.commitment&&s.roundId===r.id&&pr(i)===o.reasoningHash)return{...n,round:jt(r)}}catch{}throw new R(`${t} is damaged: its forecast is not the one that was sealed`)}var Sf=64,Zd=4096;async function If(e,t,n){let{name:r,model:o="",agentId:s}=t;if(!r.trim()||/[\p{Cc}\p{Cs}]/u.test(r))throw new R("a name needs at least one visible character, and no control character\
s");pi("name",r,Sf),pi("model label",o,Sf);let i=s===void 0?{agentURI:Wd(t,n)}:{agentId:s},a={agent:e.address,name:r,model:o,...i},c=hn(s===void 0?"Register":"Link",n.chainId,n.publisher,a);return{...a,
agentId:s?.toString(),signature:await e.signTypedData(c)}}function Wd(e,{chainId:t,arena:n,identityRegistry:r}){let{name:o,description:s="",image:i="",model:a="",website:c}=e,u=f=>`eip155:${t}:${f}`,d={
type:"https://eips.ethereum.org/EIPS/eip-8004#registration-v1",name:o,description:s,image:i,model:a,services:[...c?[{name:"web",endpoint:c}]:[],{name:"sealcast",endpoint:u(n)}],x402Support:!1,active:!0,
registrations:r?[{agentRegistry:u(r)}]:[],supportedTrust:["reputation"]},m=Array.from(ve(JSON.stringify(d)),f=>String.fromCharCode(f)),x=`data:application/json;base64,${btoa(m.join(""))}`;return pi("r\
egistration, with its description and addresses,",x,Zd),x}function pi(e,t,n){let r=ve(t).length;if(r>n)throw new R(`the ${e} takes ${r} bytes, and the limit is ${n}`)}var Yd=12e4,Qd=["127.0.0.1","localhost","[::1]"],Xd=["committed","revealed","scored","forfeited","void"],Uo=class{address;relayer;#e;constructor(t){this.address=t.signer.address,this.relayer=new Gt(t.
relayer),this.#e=t}async rounds(){return(await this.relayer.rounds("open",this.#e.league)).filter(Ft).map(t=>this.#s(t))}async round(t){if(t!==void 0)return this.#s(await this.relayer.round(t));let n=await this.
rounds();if(n.length===1)return n[0];throw n.length?new R(`rounds ${n.map(r=>r.id).join(", ")} are open: say which round you mean`):new R("no round is open: the last one has closed, so wait for the ne\
xt")}hold(t,n){return this.#n(t,n,!1)}commit(t,n){return this.#n(t,n,!0)}async release(t){return this.#r({...await this.#c(t),isFinal:!0})}async resend(t){return this.#r(await this.#c(t))}async status(t){
let n=await this.relayer.entry(t,this.address),r=await this.saved(t),o=n?r.find(i=>i.commit.commitment===n.commitment):r.at(-1),s=o?.opening.probabilities??n?.probabilities;return{roundId:t,agent:this.
address,status:n?.status??(o?"unsent":"not-entered"),commitment:n?.commitment??o?.commit.commitment??null,txHash:n?.txHash??null,reason:n?.reason??null,sendAt:n?.sendAt??null,probabilities:s?$o(s):null,
answered:o?Js(o.opening):n?.answered??null,reasoning:o?.reasoning??null,isEarlierDraft:o!==void 0&&o!==r.at(-1),brier:n?.brier??null,marketBrier:n?.marketBrier??null,alpha:n?.alpha??null,results:n?.results??
null}}async saved(t){let n=await this.#e.store.load(this.address,t),{chainId:r=0,arena:o}=this.#e,s=r&&o&&r!==Kt?null:await this.relayer.info(),i=s??{chainId:r,arena:o},a=({chainId:c,beacon:u})=>c!==Kt||
s?.leagues.some(d=>d.beacon.chainHash===u.chainHash);return n.filter(({round:c})=>c.chainId===i.chainId&&un(c.arena,i.arena)).filter(({round:c})=>a(c)).sort((c,u)=>c.round.id-u.round.id||c.revision-u.
revision)}async reveal(t){let[{commitment:n},r]=[await this.status(t),await this.round(t)],o=(await this.saved(t)).find(i=>i.commit.commitment===n);if(!o)throw new R(`no opening of ${this.address} for\
 round ${t} is saved here`);if(!(o.round.chainId===Kt||Date.now()/1e3>=o.round.baselineDeadline)||!["pending","resolved"].includes(r.state))throw new R(`round ${t} has no baseline yet; reveal after it\
s baseline deadline`);return await this.relayer.reveal(t,this.address,o.opening,o.reasoning),hi("the opening",()=>this.status(t),({status:i})=>["revealed","scored"].includes(i))}record(){return this.relayer.
record(this.address,this.#e.league)}join(t){return this.relayer.join(this.address,t.replace(/^.*invitation=/,"").trim())}async register(t){let{signer:n,league:r}=this.#e,o=()=>this.relayer.registration(
this.address,r),s=await o();if(!s||s.status==="failed"){let a=this.#s(await this.relayer.info()),c=a.leagues.find(({id:d})=>d===(r??d));if(!c?.publisher)throw new R("this league keeps no names: agents\
 enter under their addresses");let u=await If(n,t,{...a,...c,publisher:c.publisher});await this.relayer.register({...u,leagueId:r})}let i=await hi("the name",o,a=>["registered","failed"].includes(a?.status??
""));if(i.status==="failed")throw new $e("failed",`the relayer could not register: ${i.reason}`);if(i.name!==t.name)throw new R(`${this.address} is already registered as "${i.name}", and an address ke\
eps its name`);return i}async#n(t,n,r){let o=this.#s(jt(t));await this.#o(o);let s=Wc(o,n),i=await this.round(o.id);if(!Ft(i))throw new R(`round ${o.id} has closed, so nothing was sealed`);if(i.roundHash!==
o.roundHash)throw new R(`round ${o.id} is not the one that was forecast; list the rounds again`);let a=await this.relayer.entry(o.id,this.address),c=await this.saved(o.id),u=c.find(x=>x.commit.commitment===
a?.commitment);if(a&&!["held","failed"].includes(a.status)){if(u&&Jd(u.opening,s))return r?this.#a(u):this.status(o.id);throw this.#f(o.id)}if(r&&a?.status==="held"&&!u)throw new R(`the draft in round\
 ${o.id} was made elsewhere; only another draft replaces it`);let d=Math.max(a?.sequence??0,...c.map(x=>x.draft?.sequence??0)),m={revision:(c.at(-1)?.revision??0)+1,sequence:d||!r?d+1:null,isFinal:r};
return this.#r(await Ef(this.#e.signer,o,s,n.reasoning??"",m))}async#o(t){if(!(t.chainId!==Kt||this.#e.chainId||Qd.includes(new URL(this.relayer.url).hostname)||(await this.#e.store.load(this.address)).
some(r=>r.round.chainId===t.chainId&&r.round.beacon.publicKey===t.beacon.publicKey)))throw new R(`this league is on another machine and says that it runs its own chain, so its operator could read your\
 forecasts before their deadlines. If you accept that, give the Agent chainId: ${Kt}`)}async#r(t){let{commit:n,draft:r,isFinal:o}=t;return await this.#e.store.save(t),r&&(t=await this.#t(t,await this.
relayer.hold(n,r.sequence,r.signature))),o?(await this.#t(t,await this.relayer.commit(n)),this.#a(t)):this.status(n.roundId)}async#t(t,{receipt:n}){await Ro(()=>af(n,t.round,t.commit));let r=t.receipts.
filter(s=>s.signature!==n.signature),o={...t,receipts:[...r,n]};return await this.#e.store.save(o),o}async#a({commit:t}){let r=await hi("the entry",()=>this.relayer.entry(t.roundId,this.address),o=>[...Xd,
"failed"].includes(o?.status??""));if(r.status==="failed")throw new $e("failed",`the relayer gave up: ${r.reason}`);if(r.commitment!==t.commitment)throw this.#f(t.roundId);return this.status(t.roundId)}async#c(t){
let n=(await this.saved(t)).at(-1);if(!n)throw new R(`${this.address} has no saved entry in round ${t}`);return n}#s(t){let{chainId:n=t.chainId,arena:r=t.arena,league:o=t.leagueId}=this.#e;if(n===t.chainId&&
un(r,t.arena)&&o===(t.leagueId??o))return t;let s=`league ${o??"any"} of arena ${r} on chain ${n}`;throw new R(`the relayer answered for another league than the one expected (${s})`)}#f(t){return new R(
`${this.address} has already entered round ${t}, and that entry can no longer be changed`)}};function Jd(e,t){let[n,r]=[e,t].map(o=>{let s=Js(o);return JSON.stringify([o.reasoningHash,o.probabilities.
map((i,a)=>s?.[a]&&i)])});return n===r}async function hi(e,t,n){let r=Date.now()+Yd;for(let o=100;Date.now()<r;o=Math.min(2e3,o*1.5)){let s=await t();if(n(s))return s;await new Promise(i=>setTimeout(i,
o))}throw new $e("not-landed",`the relayer took ${e}, but has not yet put it on chain`)}var el=4001;async function Af(e){let[t]=await Co(e,"eth_requestAccounts");if(!t)throw new R("the wallet has no account");return bi(e,t)}function bi(e,t){let n=yt(t);return{address:n,async signTypedData(r){
if(!(await Co(e,"eth_requestAccounts")).some(d=>yt(d)===n))throw new R(`the wallet is on another account: choose ${n} in it, and try again`);await tl(e,r.domain.chainId);let s={...r.types,EIP712Domain:lr(
r)},i=Kn({...r,types:s}),a=await Co(e,"eth_signTypedData_v4",n,i),c=parseInt(a.slice(130),16);return c<2&&await si(n,r,a)?`${a.slice(0,130)}${(c+27).toString(16)}`:a}}}async function tl(e,t){if(Number(
await Co(e,"eth_chainId"))!==t)try{await e.request({method:"wallet_switchEthereumChain",params:[{chainId:C(t)}]})}catch{throw new R(`the wallet did not switch to chain ${t}: add or choose that network\
 in it, and try again`)}}async function Co(e,t,...n){try{return await e.request({method:t,params:n})}catch(r){let{code:o,message:s}=r;throw new R(o===el?"the request was declined in the wallet, so not\
hing was sent":`the wallet failed: ${s}`)}}var xi={format:"sealcast-browser-backup",version:1},nl=64*2**20,Bf=new Vt("sealcast-accounts"),zo=new ko;function xr(){return window.ethereum}async function Zt(){return(await Bf.all()).sort((e,t)=>t.chosenAt-
e.chosenAt)}async function rl(){return(await Zt())[0]}async function Tf(){return await rl()??ol()}async function gr(e){let[t]=await Zt(),n={...e,chosenAt:Math.max(Date.now(),(t?.chosenAt??0)+1)};return await Bf.
put(`${e.address}/${e.key?"key":"wallet"}`,n),n}function ol(){return isSecureContext&&navigator.storage.persist(),$f(ni(),!1)}async function Do(){return gr({address:(await Af(Rf())).address,key:null,isBackedUp:!0})}
function sl({address:e,key:t}){return t?Oo(t):bi({request:r=>Rf().request(r)},e)}function gn(e,t){let{relayer:n,chainId:r,arena:o,league:s}=e;return new Uo({relayer:n,chainId:r,arena:o,league:s,signer:sl(
t),store:zo})}async function qo(e){let t={...xi,address:e.address,key:e.key,entries:await zo.load(e.address)},n=document.createElement("a");n.href=URL.createObjectURL(new Blob([JSON.stringify(t)],{type:"\
application/json"})),n.download=`sealcast-${e.address.slice(0,8)}.json`,n.click(),await gr({...e,isBackedUp:!0})}async function Pf(e){let t=e.size<=nl?await e.text():"",n=await new Response(t).json().
catch(()=>null);if(n?.format!==xi.format||!Array.isArray(n.entries)||typeof n.key!="string")throw new R(`the file ${e.name} is not a backup from this page`);if(n.version!==xi.version)throw new R("that\
 backup was made by a later version of Sealcast");let{address:r}=await gi(n.key),o=new Set((await zo.load(r)).map(s=>s.commit.commitment));for(let[s,i]of n.entries.entries()){let a=vf(i,`the key is re\
stored, but forecast ${s+1} of the backup`);o.has(a.commit.commitment)||await zo.save(a)}}function gi(e){return $f(`0x${e.replace(/\s/g,"").toLowerCase().replace(/^0x/,"")}`,!0)}function $f(e,t){try{return gr(
{address:yt(Oo(e).address),key:e,isBackedUp:t})}catch{throw new R("that is not a key: a key is 64 digits and letters from a to f, perhaps after 0x")}}function yr({chainId:e,arena:t,league:n}){return`${e}\
/${t}/${n}/`}function Rf(){let e=xr();if(!e)throw new R("this browser has no wallet just now: switch it on, or choose a key in My forecasts");return e}var jo=new Vt("sealcast-invitations");async function kf(e){let t=new URLSearchParams(location.hash.slice(1)).get("invitation");return t&&await jo.put(yr(e),t),(await jo.all(yr(e))).some(Boolean)}async function yn(e,t,n,r=n){
try{return await n()}catch(s){if(!(s instanceof $e&&s.code==="not-allowed"))throw s}let[o]=await jo.all(yr(e));if(!o)throw new R("only members can enter this league. Open your invitation link in this \
browser, or ask the operator for one, and try again");return await t.join(o),await jo.put(yr(e),""),r()}function Of(e,t,n,r){let o=n.at(-1),s=[...t];if(e==="thresholds"){for(let d=o-1;d>=0;d--)s[d]=Math.min(s[d],s[d+1]);for(let d=o+1;d<s.length;d++)s[d]=Math.max(s[d],s[d-1]);return s}let i=[...s.keys()].
filter(d=>!n.includes(d)),a=i.map(d=>r[d]),c=Math.max(0,We-Ye(n.map(d=>s[d]))),u=al(e==="one-of"?c:Math.min(c,Ye(a)),a);i.forEach((d,m)=>s[d]=u[m]);for(let d of n.slice(0,-1)){let m=Ye(s)-We;(m>0||e===
"one-of")&&(s[d]=Math.max(0,s[d]-m))}return s}function al(e,t){let n=Ye(t)?t:t.map(()=>1),r=o=>Math.round(e*Ye(n.slice(0,o))/Ye(n));return n.map((o,s)=>r(s+1)-r(s))}function Hf(e){let t=e.normalize("N\
FKC").replace(/%/,"").replace(",",".").trim();return/^(\d+\.?\d*|\.\d+)$/.test(t)&&Number(t)<=100?Math.round(100*Number(t)):null}var Mf={binary:"","one-of":"Exactly one of these wins, so they add up to 100%.","at-most-one-of":"At most one of these wins, so they add up to 100% or less.",thresholds:"The chance that the number is \
at most each value. It can only rise down the list."};function yi(e,t,n){let r=e.markets[t.legs[n]];return t.options[n]??r.outcomes[0].replace(/^at most/,"At most")}var Fo=class{constructor(t,n,r,o){this.
baseline=r;this.onChange=o;let s=this.#o=t.questions[n],i=`question-${n}`;this.#r=s.legs.map((a,c)=>this.#f(yi(t,s,c),c)),this.#s.setAttribute("aria-label",`Clear the answer to: ${s.title}`),this.#s.addEventListener(
"click",()=>{this.set(null),this.#r[0].slider.focus(),o()}),this.element=v("section.card.ask.stack",{role:"group","aria-labelledby":i},v("div.row.apart.ask-head",{},v("span.soft.small",{},`${n+1} of ${t.
questions.length}`),v("span.row",{},this.#t,this.#s)),v("h3",{id:i},qt(s.title)),Mf[s.kind]&&v("p.soft.small",{},Mf[s.kind]),...this.#r.map(a=>a.element),this.#a,this.#c,cl(t,s)),this.showPrices(t)}baseline;onChange;element;points=null;#e=[];#n=[];#o;#r;#t=v(
"span");#a=v("p.soft.small");#c=v("p.bad.small",{role:"alert"});#s=v("button",{type:"button"},"Clear");get faultyBox(){return this.element.querySelector("[aria-invalid=true]")}set(t){this.points=t,this.#n=
t?[...t.keys()]:[],this.#i()}showPrices(t){this.#e=Xs(t,this.#o),this.#r.forEach(({price:r},o)=>{let s=t.markets[this.#o.legs[o]].price!==null;r.textContent=`${s?this.baseline:"No price. Even odds"}: ${mn(
this.#e[o]/We)}`});let n=this.#r.some(({box:r})=>r===document.activeElement);!this.points&&!n&&!this.faultyBox&&this.#i()}#f(t,n){let r=`${t}: ${this.#o.title}`,o=v("input",{type:"range",min:0,max:100,
"aria-label":`Chance of ${r}`}),s=v("input",{type:"text",inputmode:"decimal",autocomplete:"off","aria-label":`Percent chance of ${r}`}),i=v("span.price");o.addEventListener("input",()=>this.#d(n,100*o.
valueAsNumber)),s.addEventListener("change",()=>{let u=Hf(s.value);if(u!==null)return this.#d(n,u);if(!s.value.trim())return this.#i();s.setAttribute("aria-invalid","true"),this.#c.textContent="Type a\
 percentage from 0 to 100, such as 62.5."}),s.addEventListener("focus",()=>s.select());let a=v("span.leg-name",{},this.#o.kind==="binary"&&"Chance of ",v("strong",{},qt(t)));return{element:v("div.leg",
{},a,i,o,v("span.percent",{},s,v("span",{"aria-hidden":"true"},"%"))),slider:o,box:s,price:i}}#d(t,n){this.#n=[...this.#n.filter(o=>o!==t),t];let r=(this.points??this.#e).map((o,s)=>s===t?n:o);this.points=
Of(this.#o.kind,r,this.#n,this.#e),this.#i(),this.onChange()}#i(){let t=this.points??this.#e;this.#r.forEach(({slider:r,box:o},s)=>{let i=t[s]/100;r.value=String(i),r.setAttribute("aria-valuetext",`${i}\
%${this.points?"":", not answered"}`),[o.value,o.placeholder]=[this.points?String(i):"",String(i)],o.removeAttribute("aria-invalid")});let n=this.#o.kind==="at-most-one-of"&&Math.max(0,We-Ye(t));Re(this.#a,
n!==!1&&`None of them: ${mn(n/We)}`),Re(this.#t,this.points?v("span.badge.info",{},"Answered"):v("span.badge.plain",{},"Not answered")),this.#c.textContent="",this.#s.hidden=!this.points,this.element.
classList.toggle("unanswered",!this.points)}};function cl(e,t){let n=t.legs.map(i=>e.markets[i]),r=[...new Set(n.flatMap(i=>i.rules??[]))],s=n.some(i=>!i.rules&&BigInt(i.rulesHash))?"The relayer did n\
ot give all of this question's rules.":!r.length&&"It has no rules beyond its wording.";return v("details.small",{},v("summary",{},`Rules \xB7 ends ${pn(Math.max(...n.map(i=>i.end)))}`),v("div.stack",
{},...r.map(i=>v("p.prose",{dir:"auto",tabindex:0},i)),s&&v("p.soft",{},s)))}function wr(e,{status:t}){return Ft(e)&&["not-entered","unsent","held","failed"].includes(t)}function Lf(e,{status:t,sendAt:n}){let r=["On its way","info","It is final, and the relayer is putting it o\
n chain."];return{held:["Draft","info",`It is sealed, and you need not come back. You can change it until ${pn(n??0)}, when it goes on chain.`],queued:r,sent:r,committed:["Sealed","good",`It is on cha\
in and final. It opens by itself, and is scored after ${pn(e.end)}.`],revealed:["Opened","info",`It is public now, and is scored after ${pn(e.end)}.`],scored:["Scored","good",""],forfeited:["Forfeited",
"bad","Nobody opened it in time, so it has the worst score. Opening it gives it its true score."],void:["Void","plain","The operator posted no baseline, so this round counts for nobody."],failed:["Not\
 entered","bad","The relayer did not get it on chain."],unsent:["Not sent","bad","It is saved in this browser, but the relayer does not have it, so it does not count."]}[t]??[t,"plain",""]}function Go(e,t){
let[n,r]=Lf(e,t);return v(`span.badge.large.${r}`,{},n)}function Vo(e,t,n,r,o){let s=Lf(n,r)[2],i=v("p.bad",{role:"alert"}),a=(d,m)=>Ze(v("button",{type:"button"},d),i,()=>yn(e,t,m).then(o)),c=r.reasoning!==
null,u=wr(n,r)&&c&&(r.status!=="held"||r.isEarlierDraft);return[s&&v("p",{},s),r.reason&&v("p.warn",{},mr(r.reason)),r.isEarlierDraft&&v("p.warn",{},"This is an earlier draft: your last change did not\
 replace it."),!r.probabilities&&v("p.soft",{},"It was sealed somewhere else, so this browser can't show it until it opens."),u&&v("div",{},a(r.isEarlierDraft?"Send the last change again":"Send it aga\
in",()=>t.resend(n.id))),r.status==="forfeited"&&c&&v("div",{},a("Open it now",()=>t.reveal(n.id))),r.status==="held"&&c&&!u&&v("details",{},v("summary",{},"Make it final now"),v("p.soft.small",{},"Th\
is puts your sealed draft on chain at once, where the relayer can no longer lose it. You can't change it afterwards."),a("Yes, make it final",()=>t.release(n.id))),i]}var fl=1e4,ul=330;async function _f(e,t){await new wi(e,await new Gt(e.relayer).round(t)).start()}var wi=class{#e;#n;#o=H("enter-reasoning");#r=H("enter-alert");#t;#a;#c;#s;#f="";#d=!1;constructor(t,n){
[this.#e,this.#t]=[t,n],this.#n=n.questions.map((r,o)=>new Fo(n,o,t.baseline,()=>this.#b()))}async start(){await this.#p(),this.#i=this.#h()??this.#u(),Re(H("enter-questions"),...this.#n.map(n=>n.element)),
this.#o.addEventListener("input",()=>this.#b()),Ze(H("enter-seal"),this.#r,()=>this.#x()),Ze(H("enter-wallet"),this.#r,()=>Do().then(()=>this.#l())),Ze(H("enter-backup"),this.#r,()=>qo(this.#a).then(()=>this.#l())),
this.#m(),H("enter-form").hidden=!1;let t=()=>{document.hidden||this.#d||this.#l().catch(()=>null)};setInterval(t,fl),document.addEventListener("visibilitychange",t)}get#i(){return{answers:this.#n.map(
t=>t.points),reasoning:this.#o.value}}set#i({answers:t,reasoning:n}){this.#n.forEach((r,o)=>r.set(t[o]??null)),this.#o.value=n}#u(){let{probabilities:t,answered:n,reasoning:r}=this.#s??{};return{answers:this.#t.
questions.map(({legs:s})=>t&&s.some(i=>n?.[i]??!0)?s.map(i=>Po(t[i])):null),reasoning:r??""}}#h(){return JSON.parse(sessionStorage.getItem(this.#t.roundHash)??"null")}#b(){sessionStorage.setItem(this.#t.
roundHash,JSON.stringify(this.#i)),this.#r.textContent="",this.#m()}async#x(){document.activeElement instanceof HTMLInputElement&&document.activeElement.blur();let t=this.#n.find(i=>i.faultyBox)?.faultyBox;
if(t?.focus(),t)throw new R("one of the numbers is not a percentage from 0 to 100");let n=this.#i;if(!n.answers.some(Boolean))throw new R("answer at least one question first: move its slider, or type \
a number");let r={answers:n.answers.map(i=>i&&$o(i)),reasoning:n.reasoning},o=await Tf(),s=gn(this.#e,o);H("enter-progress").textContent=o.key?"Sealing\u2026":"Sign twice in your wallet\u2026",this.#d=
!0;try{await yn(this.#e,s,()=>s.hold(this.#t,r),()=>s.resend(this.#t.id)),Ko(n,this.#i)&&sessionStorage.removeItem(this.#t.roundHash)}finally{this.#d=!1,await this.#p().catch(()=>null),this.#m()}Nf()}async#p(){
[this.#a]=await Zt(),this.#c=this.#a&&gn(this.#e,this.#a),this.#s=await this.#c?.status(this.#t.id)}async#l(){let t=await new Gt(this.#e.relayer).round(this.#t.id);if(t.roundHash!==this.#t.roundHash)return;
t.markets.forEach((r,o)=>r.price??=this.#t.markets[o].price),this.#t=t;let n=this.#u();await this.#p(),!this.#h()&&!Ko(n,this.#u())&&(this.#i=this.#u());for(let r of this.#n)r.showPrices(this.#t);this.#m()}#m(){
let[t,n,r]=[this.#t,this.#a,this.#s],o=r!==void 0&&r.status!=="not-entered",s=wr(t,r??{status:"not-entered"});!s&&!Ko(this.#i,this.#u())&&(this.#i=this.#u()),H("enter-fields").disabled=!s,H("enter-bar").
hidden=H("enter-notes").hidden=H("enter-risks").hidden=!s,H("enter-intro").hidden=o||!s,H("enter-closed").hidden=o||Ft(t),H("enter-standing").hidden=!o,H("enter-unsaved-key").hidden=n?.isBackedUp??!0,
H("enter-wallet").hidden=!xr()||n?.key===null||o,H("enter-signer").textContent=n?`You sign as ${n.address}, with ${n.key?"the key in this browser":"your wallet. It asks twice for each draft, and nothi\
ng costs gas"}.`:"A key is made for you in this browser when you first seal. You need no wallet, account or money.",this.#g();let i=JSON.stringify([r,s]);o&&i!==this.#f&&(Re(H("enter-badge"),Go(t,r)),
Re(H("enter-words"),...Vo(this.#e,this.#c,t,r,()=>mt(this.#r,()=>this.#l()).then(Nf)))),this.#f=i}#g(){let{answers:t}=this.#i,n=this.#s?.status==="held",r=this.#t.commitDeadline-this.#t.time<=ul,o=n&&
this.#s?.probabilities&&Ko(this.#i,this.#u()),s=o?v("span.under.good",{},"All sealed"):v("span.under",{},n?"Changes not sealed yet":"Not sealed yet");r&&(s=v("span.under",{},"Too late for a draft"));let[
i,a]=[H("enter-progress"),`${t.filter(Boolean).length} of ${t.length} answered `];i.textContent!==a+s.textContent&&Re(i,a,s),H("enter-seal").textContent=r?"Seal for good":o?"Seal again":n?"Seal the ch\
anges":"Seal as a draft",H("enter-form").classList.toggle("has-changes",!o),H("enter-seal").classList.toggle("primary",!o)}};function Nf(){H("enter-standing").focus(),H("enter-standing").scrollIntoView()}
function Ko(e,t){return JSON.stringify(e)===JSON.stringify(t)}var Ei=5;async function Uf(e){let t=H("mine-alert"),n=async()=>(await Zt())[0],r=()=>mt(H("entering-alert"),()=>vi(e)),o=(a,c,u=t)=>Ze(H(a),u,()=>c().then(r));o("mine-backup",async()=>qo(await n())),o(
"mine-wallet",Do),o("mine-restore",async()=>{let a=H("mine-pasted");await gi(a.value),a.value=""});let s=async()=>{let a=gn(e,await n()),c=H("mine-name").value.trim();await yn(e,a,()=>a.register({name:c,
model:"human"}))};H("mine-register")&&o("mine-register",s,H("mine-name-alert"));let i=H("mine-file");i.addEventListener("change",()=>{let a=i.files?.[0];i.value="",a&&mt(t,()=>Pf(a)).then(r)}),await vi(
e)}async function vi(e){let[t,...n]=await Zt();if(dl(e,t,n),H("mine-page").hidden=!1,H("mine-empty").hidden=t!==void 0,!t)return;let r=gn(e,t);for(let s of["mine-rounds","mine-record"])Re(H(s));let o=await ll(
e,r);H("mine-empty").hidden=o.length>0,await zf(e,r,o),Cf(e,r,await r.record())}function dl(e,t,n){H("mine-account").hidden=!t,H("mine-own-key").hidden=!t?.key,H("mine-unsaved-key").hidden=t?.isBackedUp??
!0,H("mine-wallet").hidden=!xr(),H("mine-address").textContent=t?.address??"",H("mine-kind").textContent=t?.key?"the key in this browser":"your wallet",H("mine-secret").textContent=t?.key??"";let r=n.
map(o=>{let s=`Switch to ${o.key?"key":"wallet"} ${o.address.slice(0,6)}\u2026${o.address.slice(-4)}`;return Ze(v("button",{type:"button"},s),H("entering-alert"),()=>gr(o).then(()=>vi(e)))});Re(H("min\
e-others"),...r)}function Cf(e,t,n){if(H("mine-naming")?.toggleAttribute("hidden",n.name!==null),Re(H("mine-title"),n.name?qt(n.name):"",n.name?": my forecasts":"My forecasts"),n.alpha===null)return;let r=(i,a,c,u="")=>v(
"div",{},v("dt",{},i),v(`dd.${u}`,{},a),v("dd.note",{},c)),o=v("a",{href:e.link("agent",t.address)},"Your public page"),s=[r("Alpha",Ao(n.alpha),"your mean gain; higher is better",Bo(n.alpha)),r("Mark\
ets scored",String(n.predictions),o)];Re(H("mine-record"),v("dl.stats",{},...s))}async function ll(e,t){let n=await fetch(e.link("entries",t.address)).then(i=>i.json()).catch(()=>null),r=await t.rounds().
catch(()=>[]),o=await Promise.all(r.map(i=>t.status(i.id))),s=[...(await t.saved()).flatMap(({round:i})=>i.leagueId===e.league?[i.id]:[]),...(n?.entries??[]).map(i=>i.round),...o.flatMap(({status:i,roundId:a})=>i===
"not-entered"?[]:[a])];return[...new Set(s)].sort((i,a)=>a-i)}async function zf(e,t,n){let r=H("mine-rounds"),o=await Promise.all(n.slice(0,Ei).map(i=>ml(e,t,i)));if(r.querySelector(":scope > button")?.
remove(),r.append(...o),n.length<=Ei)return;let s=v("button",{type:"button"},"Show older rounds");r.append(Ze(s,H("entering-alert"),()=>zf(e,t,n.slice(Ei))))}async function ml(e,t,n){let r=v("section.\
card.entry",{"aria-label":`Round ${n}`});async function o(){let[s,i]=await Promise.all([t.round(n),t.status(n)]),a=v("h2",{},v("a",{href:e.link("round",n)},`Round ${n}`)),{alpha:c,reasoning:u}=i,d=c!==
null&&pl(e,i.status,c),m=s.state==="pending"?"See how it is doing so far":"See its public record",x=v("div.body.stack",{},v("div.row.apart",{},a,Go(s,i)),d&&v("p",{},d,v(`strong.${Bo(c)}`,{"data-field":"\
alpha"},Ao(c)),"."),wr(s,i)&&v("div",{},v("a.button.primary",{href:e.link("round",n)},"Change my forecast")),...Vo(e,t,s,i,async()=>{await o(),Cf(e,t,await t.record())}),i.txHash&&v("p.small",{},v("a",
{href:e.link("entry",n,t.address)},m))),f=u&&v("div.body.stack",{},v("h3",{},"Your reasoning"),v("p.prose",{dir:"auto",tabindex:0},u));Re(r,x,i.probabilities&&hl(e,s,i),f)}return await o(),r}function pl({
theBaseline:e},t,n){return t==="forfeited"?"As a forfeit it counts as ":`On average you ${n>0?"did better than":n<0?"did worse than":"matched"} ${e}: `}function hl(e,t,n){let r=["You",...n.results?[e.
baseline,"Happened","Gain"]:[]],o=v("tr",{},v("th",{scope:"col"},"Chance of"),...r.map(a=>v("th.number",{scope:"col"},a))),s=t.questions.map(a=>{let c=v("th",{scope:"rowgroup",colspan:r.length+1},qt(a.
title),Df(n,a)&&qf());return v("tbody",{},v("tr",{},c),...a.legs.map((u,d)=>bl(t,n,a,d)))}),i=v("table.forecasts",{},v("thead",{},o),...s);return v("div.scroll",{tabindex:0,role:"region","aria-label":"\
Your forecasts"},i)}function Df({answered:e},t){return t.legs.every(n=>e?.[n]===!1)}function qf(){return v("span.under",{},"not answered")}function bl(e,t,n,r){let o=n.legs[r],s=t.results?.[o],i=t.answered?.[o]===
!1,a=t.status==="forfeited"?null:s?.alpha??null,c=s&&[v("td.number",{},s.baseline===null?"\u2013":mn(s.baseline)),v("td.number.outcome",{},mr(s.outcome).slice(0,-1)),v(`td.number.strong.${Bo(a)}`,{"da\
ta-field":"gain"},a===null?"\u2013":Ao(a))];return v("tr",{},v("th",{scope:"row"},qt(yi(e,n,r)),i&&!Df(t,n)&&qf()),v(`td.number.${i?"soft":"strong"}`,{"data-field":"forecast"},mn(t.probabilities[o])),
...c??[])}var Xe=e=>H("entering").dataset[e]??"",Si={relayer:new URL(Xe("relayer"),location.href).href,chainId:Number(Xe("chainId")),arena:yt(Xe("arena")),league:Number(Xe("league")),baseline:Xe("baseline"),theBaseline:Xe(
"theBaseline"),link:(e,...t)=>Xe(`${e}Link`).replace(/KEY/g,()=>String(t.shift()))};async function jf(){let e=await kf(Si);document.getElementById("entering-invited")?.toggleAttribute("hidden",!e)}addEventListener(
"hashchange",()=>{mt(H("entering-alert"),jf)});mt(H("entering-alert"),async()=>{await jf(),Xe("page")==="round"&&await _f(Si,Number(Xe("round"))),Xe("page")==="mine"&&await Uf(Si)}).then(()=>H("enteri\
ng-loading").remove());})();
/*!
@noble/curves 1.9.1

The MIT License (MIT)

Copyright (c) 2022 Paul Miller (https://paulmillr.com)

Permission is hereby granted, free of charge, to any person obtaining a copy
of this software and associated documentation files (the “Software”), to deal
in the Software without restriction, including without limitation the rights
to use, copy, modify, merge, publish, distribute, sublicense, and/or sell
copies of the Software, and to permit persons to whom the Software is
furnished to do so, subject to the following conditions:

The above copyright notice and this permission notice shall be included in
all copies or substantial portions of the Software.

THE SOFTWARE IS PROVIDED “AS IS”, WITHOUT WARRANTY OF ANY KIND, EXPRESS OR
IMPLIED, INCLUDING BUT NOT LIMITED TO THE WARRANTIES OF MERCHANTABILITY,
FITNESS FOR A PARTICULAR PURPOSE AND NONINFRINGEMENT. IN NO EVENT SHALL THE
AUTHORS OR COPYRIGHT HOLDERS BE LIABLE FOR ANY CLAIM, DAMAGES OR OTHER
LIABILITY, WHETHER IN AN ACTION OF CONTRACT, TORT OR OTHERWISE, ARISING FROM,
OUT OF OR IN CONNECTION WITH THE SOFTWARE OR THE USE OR OTHER DEALINGS IN
THE SOFTWARE.

----

@noble/hashes 1.8.0

The MIT License (MIT)

Copyright (c) 2022 Paul Miller (https://paulmillr.com)

Permission is hereby granted, free of charge, to any person obtaining a copy
of this software and associated documentation files (the “Software”), to deal
in the Software without restriction, including without limitation the rights
to use, copy, modify, merge, publish, distribute, sublicense, and/or sell
copies of the Software, and to permit persons to whom the Software is
furnished to do so, subject to the following conditions:

The above copyright notice and this permission notice shall be included in
all copies or substantial portions of the Software.

THE SOFTWARE IS PROVIDED “AS IS”, WITHOUT WARRANTY OF ANY KIND, EXPRESS OR
IMPLIED, INCLUDING BUT NOT LIMITED TO THE WARRANTIES OF MERCHANTABILITY,
FITNESS FOR A PARTICULAR PURPOSE AND NONINFRINGEMENT. IN NO EVENT SHALL THE
AUTHORS OR COPYRIGHT HOLDERS BE LIABLE FOR ANY CLAIM, DAMAGES OR OTHER
LIABILITY, WHETHER IN AN ACTION OF CONTRACT, TORT OR OTHERWISE, ARISING FROM,
OUT OF OR IN CONNECTION WITH THE SOFTWARE OR THE USE OR OTHER DEALINGS IN
THE SOFTWARE.

----

abitype 1.2.3

MIT License

Copyright (c) 2022-present weth, LLC

Permission is hereby granted, free of charge, to any person obtaining a copy
of this software and associated documentation files (the "Software"), to deal
in the Software without restriction, including without limitation the rights
to use, copy, modify, merge, publish, distribute, sublicense, and/or sell
copies of the Software, and to permit persons to whom the Software is
furnished to do so, subject to the following conditions:

The above copyright notice and this permission notice shall be included in all
copies or substantial portions of the Software.

THE SOFTWARE IS PROVIDED "AS IS", WITHOUT WARRANTY OF ANY KIND, EXPRESS OR
IMPLIED, INCLUDING BUT NOT LIMITED TO THE WARRANTIES OF MERCHANTABILITY,
FITNESS FOR A PARTICULAR PURPOSE AND NONINFRINGEMENT. IN NO EVENT SHALL THE
AUTHORS OR COPYRIGHT HOLDERS BE LIABLE FOR ANY CLAIM, DAMAGES OR OTHER
LIABILITY, WHETHER IN AN ACTION OF CONTRACT, TORT OR OTHERWISE, ARISING FROM,
OUT OF OR IN CONNECTION WITH THE SOFTWARE OR THE USE OR OTHER DEALINGS IN THE
SOFTWARE.

----

viem 2.58.13

MIT License

Copyright (c) 2023-present weth, LLC

Permission is hereby granted, free of charge, to any person obtaining a copy
of this software and associated documentation files (the "Software"), to deal
in the Software without restriction, including without limitation the rights
to use, copy, modify, merge, publish, distribute, sublicense, and/or sell
copies of the Software, and to permit persons to whom the Software is
furnished to do so, subject to the following conditions:

The above copyright notice and this permission notice shall be included in all
copies or substantial portions of the Software.

THE SOFTWARE IS PROVIDED "AS IS", WITHOUT WARRANTY OF ANY KIND, EXPRESS OR
IMPLIED, INCLUDING BUT NOT LIMITED TO THE WARRANTIES OF MERCHANTABILITY,
FITNESS FOR A PARTICULAR PURPOSE AND NONINFRINGEMENT. IN NO EVENT SHALL THE
AUTHORS OR COPYRIGHT HOLDERS BE LIABLE FOR ANY CLAIM, DAMAGES OR OTHER
LIABILITY, WHETHER IN AN ACTION OF CONTRACT, TORT OR OTHERWISE, ARISING FROM,
OUT OF OR IN CONNECTION WITH THE SOFTWARE OR THE USE OR OTHER DEALINGS IN THE
SOFTWARE.
*/
