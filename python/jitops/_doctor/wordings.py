"""The messages that compilers, linkers and loaders translate. `{}` is the symbol, and ' is any quote."""

# ruff: noqa: RUF001 (these letters are meant to be Cyrillic and Turkish)
UNDEFINED_REFERENCE = (
    "undefined reference to {}",
    "undefined references to {}",
    "对{}未定义的引用",
    "未定義的參考到{}",
    "未定義參考到{}",
    "{}に対する定義されていない参照",
    "неопределённая ссылка на {}",
    "невизначене посилання {}",
    "неопределена отпратка към {}",
    "недефинисана упута ка {}",
    "référence indéfinie vers {}",
    "referencia a {} sin definir",
    "referência não definida para {}",
    "referência indefinida a {}",
    "riferimento non definito a {}",
    "definierter Verweis auf {}",
    "udefineret reference til {}",
    "odefinierad referens till {}",
    "määrittelemätön viite kohteeseen {}",
    "{}ye tanımsız başvuru",
    "referensi ke {} tidak terdefinisi",
    "tham chiếu đến {} chưa xác định",
    "tagairt do {} gan sainmhíniú",
)

CANNOT_OPEN = (
    "cannot open shared object",
    "无法打开共享",
    "無法開啟共用",
    "共有オブジェクトファイルを開けません",
    "невозможно открыть разделяемый",
    "Kann die Shared-Object-Datei nicht",
    "Ne peut ouvrir le fichier d'objet",
    "no se puede abrir el",
)

NO_SUCH_FILE = (
    "No such file",
    "not found",
    "command not found",
    "没有那个文件",
    "未找到命令",
    "沒有此一檔案",
    "そのようなファイル",
    "그런 파일이나",
    "Нет такого файла",
    "Datei oder Verzeichnis nicht",
    "Aucun fichier ou dossier",
    "No existe el",
    "Arquivo ou diretório",
    "File o directory non",
)

# From g++, nvcc, clang and Microsoft's compiler.
UNKNOWN_NAME = (
    "'{name}' was not declared in this scope",
    "'{name}' has not been declared",
    "'{name}' does not name a type",
    "'{name}' in namespace '{scope}' does not name a",
    "'{name}' is not a member of '{scope}'",
    "'{scope}' has no member named '{name}'",
    "no arguments to '{name}' that depend on a template parameter",
    "'{name}'在此作用域中尚未声明",
    "identifier '{name}' is undefined",
    "'{scope}' has no member '{name}'",
    "use of undeclared identifier '{name}'",
    "unknown type name '{name}'",
    "no member named '{name}' in '{scope}'",
    "no member named '{name}' in namespace '{scope}'",
    "'{name}': identifier not found",
    "'{name}': undeclared identifier",
    "'{name}': is not a member of '{scope}'",
    "'{name}': 找不到标识符",
)

# Windows' error 127.
NO_SUCH_PROCEDURE = (
    "specified procedure could not be found",
    "找不到指定的程序",
    "指定されたプロシージャ",
    "지정된 프로시저",
    "указанная процедура",
    "angegebene Prozedur",
    "procédure spécifiée",
    "proceso especificado",
    "procedimento especificado",
    "procedura specificata",
)
