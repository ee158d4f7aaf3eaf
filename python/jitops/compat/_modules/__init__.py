"""Stand-ins for other projects' extension modules: their calling conventions, over the runtime's operators."""
