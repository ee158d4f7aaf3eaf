"""The messages that linkers and loaders translate. `{}` is the symbol, and every kind of quote is written as '."""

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
